//! Checks of buffers, and of many frames in a row.

use super::runner::compare;
use super::{Case, Failure, Outcome, Runner, Shape, Subject, noise};
use crate::cl::{Mem, sys};
use crate::gl::{Buffer, Framebuffer, raw as gl};

/// 100 bytes: no multiple of any alignment.
const WORDS: usize = 25;

impl Runner {
    /// A small buffer, in both directions.
    pub fn check_buffer(&self) -> Outcome {
        self.with_shared_buffer(|buffer, shared| {
            let checked = (0..2).try_for_each(|frame| self.buffer_frame(buffer, shared, frame));
            self.note_routing(shared);
            checked.into()
        })
    }

    /// One texture and one buffer, written and read by the GPU for both APIs in every frame. A
    /// cache that is not flushed shows as the values of an earlier frame.
    pub fn check_frames(&self, count: usize) -> Outcome {
        self.check_frames_at([67, 35, 1], count)
    }

    /// The same with a texture of this size.
    pub fn check_frames_at(&self, size: [usize; 3], count: usize) -> Outcome {
        let case = Case::of(gl::TEXTURE_2D, gl::RGBA8);
        let [subject, scratch] = [(); 2].map(|()| Subject::new(case, Shape::of(size)));
        let outcome = self.with_shared_buffer(|buffer, shared| {
            let image = match subject.share(&self.kernels.context, sys::CL_MEM_READ_WRITE) {
                Ok(image) => image,
                Err(error) => return Outcome::Refused(error),
            };
            let frame = |frame| {
                let checked = self.image_frame(&subject, &scratch, &image, frame);
                let checked = checked.and_then(|()| self.buffer_frame(buffer, shared, frame));
                checked.map_err(|failure| Failure(format!("frame {frame}: {}", failure.0)))
            };
            let checked = (0..count as u32).try_for_each(frame);
            self.note_routing(&image);
            checked.into()
        });
        subject.delete();
        scratch.delete();
        outcome
    }

    fn with_shared_buffer(&self, check: impl FnOnce(&Buffer, &Mem) -> Outcome) -> Outcome {
        let buffer = Buffer::new(&[0u32; WORDS]);
        self.settle_gl();
        let shared = self
            .kernels
            .context
            .share_buffer(sys::CL_MEM_READ_WRITE, buffer.name);
        let outcome = shared.map_or_else(Outcome::Refused, |shared| check(&buffer, &shared));
        buffer.delete();
        outcome
    }

    fn buffer_frame(&self, buffer: &Buffer, shared: &Mem, frame: u32) -> Result<(), Failure> {
        let words: Vec<_> = (0..WORDS).map(|index| noise(index, frame)).collect();
        let scratch = Buffer::new(&words);
        copy(&scratch, buffer);
        let worked = self.holding(&[shared], || self.scramble(shared, frame));
        copy(buffer, &scratch);
        let found = scratch.read();
        scratch.delete();
        worked.and_then(|()| compare("GL read", &found, &Self::scrambled(&words, frame), u32::eq))
    }

    fn image_frame(
        &self,
        subject: &Subject,
        scratch: &Subject,
        image: &Mem,
        frame: u32,
    ) -> Result<(), Failure> {
        let format = subject.case.format;
        let [drawn, computed] = [2 * frame + 1, 2 * frame + 2].map(|seed| subject.pattern(seed));
        scratch.write(&drawn);
        blit(scratch, subject);
        self.holding(&[image], || {
            self.kernel_reads(image, format, &drawn)?;
            self.kernel_writes(image, format, &computed)
        })?;
        blit(subject, scratch);
        compare("GL read", &scratch.read(), &computed, u8::eq)
    }
}

fn copy(from: &Buffer, to: &Buffer) {
    to.bind();
    // SAFETY: no memory is passed.
    unsafe {
        gl::BindBuffer(gl::COPY_READ_BUFFER, from.name);
        gl::CopyBufferSubData(
            gl::COPY_READ_BUFFER,
            gl::ARRAY_BUFFER,
            0,
            0,
            4 * WORDS as isize,
        );
    }
}

fn blit(from: &Subject, to: &Subject) {
    let [source, destination] = [from, to].map(|end| Framebuffer::of(&end.texture()));
    let [width, height, _] = from.size.map(|n| n as i32);
    // SAFETY: no memory is passed.
    unsafe {
        gl::BindFramebuffer(gl::READ_FRAMEBUFFER, source.name);
        gl::BlitFramebuffer(
            0,
            0,
            width,
            height,
            0,
            0,
            width,
            height,
            gl::COLOR_BUFFER_BIT,
            gl::NEAREST,
        );
    }
    source.delete();
    destination.delete();
}
