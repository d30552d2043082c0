//! Enqueues a command for the buffer and the image, and does the same to the model.

use std::ops::Range;
use std::ptr::null_mut;

use super::plan::{Command, Kind};
use super::world::{Device, Model, Share};
use super::{ROW_BYTES, WIDTH};
use crate::fixture::*;

/// The memory of commands that do not block. It is kept until they have ended.
#[derive(Default)]
pub struct HostMemory {
    sources: Vec<Vec<u32>>,
    /// What was read, and what was expected.
    reads: Vec<(Vec<u32>, Vec<u32>)>,
}

impl HostMemory {
    fn source(&mut self, values: &[u32]) -> *const c_void {
        self.sources.push(values.to_vec());
        self.sources.last().unwrap().as_ptr().cast()
    }

    fn destination(&mut self, expected: &[u32]) -> *mut c_void {
        self.reads.push((vec![0; WIDTH], expected.to_vec()));
        self.reads.last_mut().unwrap().0.as_mut_ptr().cast()
    }

    pub fn reads(&self) -> usize {
        self.reads.len()
    }

    /// The reads from the one of this number on will not run.
    pub fn expect_nothing_from(&mut self, first: usize) {
        for (_, expected) in &mut self.reads[first..] {
            expected.fill(0);
        }
    }

    pub fn check_reads(&self) {
        for (found, expected) in &self.reads {
            assert_same(found, expected);
        }
    }
}

/// Each command waits for `last`, and then takes its place.
pub struct Chain<'a> {
    pub device: &'a Device,
    pub queue: &'a cl::Queue,
    pub last: &'a mut cl::Event,
    pub model: &'a mut Model,
    pub host: &'a mut HostMemory,
}

/// The queue and the last three arguments are left out.
macro_rules! enqueue {
    ($chain:ident, $function:ident($($argument:expr),*)) => {{
        let queue = $chain.queue;
        let call = |count, waits, event| unsafe {
            $function(queue.raw(), $($argument,)* count, waits, event)
        };
        *$chain.last = queue.enqueue(stringify!($function), &[$chain.last], call).unwrap();
    }};
}

impl Chain<'_> {
    /// `shares[0]` is the one that the command is for.
    pub fn enqueue(&mut self, command: Command, shares: [&Share; 2]) {
        let (Command { row, seed, .. }, [share, other]) = (command, shares);
        let changed = |word: u32| word.wrapping_mul(5).wrapping_add(seed);
        match command.kind {
            Kind::Read => self.read(share, row),
            Kind::Fill => self.fill(share, row, seed as u8),
            Kind::Write => self.write(share, row, &words(WIDTH, seed)),
            Kind::WriteRect { start } => self.write_rect(share, row, &words(WIDTH - start, seed)),
            Kind::Map => self.map(share, row, changed),
            Kind::FillSubBuffer => self.fill_sub_buffer(share, row, seed),
            Kind::CopyImageToBuffer => self.copy(&other.image, &share.buffer, row),
            // A kernel may not write to it.
            _ if share.is_read_only => self.read(share, row),
            Kind::Kernel => {
                self.launch(&self.device.change, [&share.buffer, &share.image], command);
                for at in span(row) {
                    self.model.set(at, &[changed(self.model.words[at])]);
                }
            }
            Kind::KernelReadsImage => {
                let objects = [&share.buffer, &other.image];
                self.launch(&self.device.read_image, objects, command);
                for at in span(row) {
                    self.model.words[at] = self.model.texels[at].wrapping_add(seed);
                }
            }
            Kind::KernelWritesBoth => {
                let other = if other.is_read_only { share } else { other };
                let objects = [&share.buffer, &other.buffer];
                self.launch(&self.device.write_both, objects, command);
                for word in &mut self.model.words[span(row)] {
                    *word = changed(*word);
                }
            }
        }
    }

    fn launch(&mut self, kernel: &cl::Kernel, [first, second]: [&Mem; 2], command: Command) {
        let row = command.row as i32;
        kernel
            .set_all(&[first, second, &row, &command.seed])
            .unwrap();
        let launched = self.queue.launch(kernel, &[WIDTH], None, &[self.last]);
        *self.last = launched.unwrap();
    }

    fn read(&mut self, share: &Share, row: usize) {
        let (buffer, image, offset) = (share.buffer.raw(), share.image.raw(), row * ROW_BYTES);
        let out = self.host.destination(&self.model.words[span(row)]);
        enqueue!(self, clEnqueueReadBuffer(buffer, 0, offset, ROW_BYTES, out));
        let out = self.host.destination(&self.model.texels[span(row)]);
        let (origin, region) = ([0, row, 0], [WIDTH, 1, 1]);
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        enqueue!(
            self,
            clEnqueueReadImage(image, 0, origin, region, 0, 0, out)
        );
    }

    fn fill_buffer(&mut self, buffer: &Mem, offset: usize, word: u32) {
        let (buffer, word) = (buffer.raw(), (&raw const word).cast());
        enqueue!(
            self,
            clEnqueueFillBuffer(buffer, word, 4, offset, ROW_BYTES)
        );
    }

    fn fill(&mut self, share: &Share, row: usize, value: u8) {
        let (word, colour) = (
            u32::from_ne_bytes([value; 4]),
            [f32::from(value) / 255.0; 4],
        );
        self.fill_buffer(&share.buffer, row * ROW_BYTES, word);
        let (origin, region) = ([0, row, 0], [WIDTH, 1, 1]);
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        let (image, colour) = (share.image.raw(), colour.as_ptr().cast());
        enqueue!(self, clEnqueueFillImage(image, colour, origin, region));
        self.model.set(row * WIDTH, &[word; WIDTH]);
    }

    fn fill_sub_buffer(&mut self, share: &Share, row: usize, word: u32) {
        let part = share.buffer.sub_buffer(0, row * ROW_BYTES, ROW_BYTES);
        self.fill_buffer(&part.unwrap(), 0, word);
        self.model.words[span(row)].fill(word);
    }

    fn write(&mut self, share: &Share, row: usize, values: &[u32]) {
        let (buffer, offset, from) = (
            share.buffer.raw(),
            row * ROW_BYTES,
            self.host.source(values),
        );
        enqueue!(
            self,
            clEnqueueWriteBuffer(buffer, 0, offset, ROW_BYTES, from)
        );
        self.write_image(share, row, values);
    }

    /// `values` are the end of the row.
    fn write_rect(&mut self, share: &Share, row: usize, values: &[u32]) {
        let (buffer, from, size) = (
            share.buffer.raw(),
            self.host.source(values),
            values.len() * 4,
        );
        let places = [[ROW_BYTES - size, row, 0], [0; 3], [size, 1, 1]];
        let [origin, zero, region] = places.each_ref().map(|place| place.as_ptr());
        enqueue!(
            self,
            clEnqueueWriteBufferRect(buffer, 0, origin, zero, region, ROW_BYTES, 0, 0, 0, from)
        );
        self.write_image(share, row, values);
    }

    fn write_image(&mut self, share: &Share, row: usize, values: &[u32]) {
        let (image, from, start) = (
            share.image.raw(),
            self.host.source(values),
            WIDTH - values.len(),
        );
        let (origin, region) = ([start, row, 0], [values.len(), 1, 1]);
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        enqueue!(
            self,
            clEnqueueWriteImage(image, 0, origin, region, 0, 0, from)
        );
        self.model.set(row * WIDTH + start, values);
    }

    /// It blocks.
    fn map(&mut self, share: &Share, row: usize, changed: impl Fn(u32) -> u32) {
        let (queue, buffer, offset) = (self.queue.raw(), share.buffer.raw(), row * ROW_BYTES);
        let (flags, last, no_event) = (CL_MAP_READ | CL_MAP_WRITE, self.last.raw(), null_mut());
        let start = cl::created("clEnqueueMapBuffer", |code| unsafe {
            clEnqueueMapBuffer(
                queue, buffer, 1, flags, offset, ROW_BYTES, 1, &last, no_event, code,
            )
        });
        let start = start.unwrap();
        let mapped = unsafe { std::slice::from_raw_parts_mut(start.cast::<u32>(), WIDTH) };
        for word in mapped.iter_mut().chain(&mut self.model.words[span(row)]) {
            *word = changed(*word);
        }
        enqueue!(self, clEnqueueUnmapMemObject(buffer, start));
    }

    fn copy(&mut self, image: &Mem, buffer: &Mem, row: usize) {
        let (image, buffer, offset) = (image.raw(), buffer.raw(), row * ROW_BYTES);
        let (origin, region) = ([0, row, 0], [WIDTH, 1, 1]);
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        enqueue!(
            self,
            clEnqueueCopyImageToBuffer(image, buffer, origin, region, offset)
        );
        self.model.words[span(row)].copy_from_slice(&self.model.texels[span(row)]);
    }
}

fn span(row: usize) -> Range<usize> {
    row * WIDTH..(row + 1) * WIDTH
}
