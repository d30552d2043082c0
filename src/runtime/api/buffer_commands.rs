//! Commands on buffers.

use std::ffi::c_void;

use super::arguments::{address_of, triple};
use super::command::Call;
use super::memory::map;
use super::region::Region;
use crate::cl::sys::*;
use crate::cl::{Error, Events, Result, ensure};
use crate::runtime::objects::memory::{Extent, HostRows, Pitches};

pub unsafe fn enqueue_read_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = Region::of_bytes(call.mem(buffer)?, offset, size)?;
    let host = HostRows::contiguous(address_of(host, "host pointer")?);
    region.read_into(host, call, CL_COMMAND_READ_BUFFER, blocking)
}

pub unsafe fn enqueue_write_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = Region::of_bytes(call.mem(buffer)?, offset, size)?;
    let host = HostRows::contiguous(address_of(host, "host pointer")?);
    region.write_from(host, call, CL_COMMAND_WRITE_BUFFER, blocking)
}

pub unsafe fn enqueue_copy_buffer(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let source = Region::of_bytes(call.mem(source)?, source_offset, size)?;
    let target = Region::of_bytes(call.mem(target)?, target_offset, size)?;
    source.copy_to(target, call, CL_COMMAND_COPY_BUFFER)
}

pub unsafe fn enqueue_fill_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = Region::of_bytes(call.mem(buffer)?, offset, size)?;
    region.fill(
        read_pattern(pattern, pattern_size, offset, size)?,
        call,
        CL_COMMAND_FILL_BUFFER,
    )
}

pub(super) unsafe fn read_pattern(
    pattern: *const c_void,
    length: usize,
    start: usize,
    size: usize,
) -> Result<Vec<u8>> {
    address_of(pattern, "pattern")?;
    ensure!(
        length.is_power_of_two() && length <= 128,
        CL_INVALID_VALUE,
        "no OpenCL C type has {length} bytes"
    );
    ensure!(
        (start | size).is_multiple_of(length),
        CL_INVALID_VALUE,
        "{size} bytes at {start:#x} are not aligned to the pattern's {length}"
    );
    Ok(std::slice::from_raw_parts(pattern.cast(), length).to_vec())
}

pub unsafe fn enqueue_map_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    access: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    let call = Call::new(queue, events)?;
    let region = Region::of_bytes(call.mem(buffer)?, offset, size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "the region is empty");
    Ok(map(
        call,
        region.mem,
        [offset, 0, 0],
        region.extent,
        access,
        blocking != CL_FALSE,
    )?
    .address as _)
}

/// One side of a rectangular transfer, as it is given: an origin, a row pitch and a slice pitch.
struct Side(*const usize, usize, usize);

impl Side {
    /// The offset of the first byte, and the pitches.
    unsafe fn resolve(self, extent: Extent) -> Result<(usize, Pitches)> {
        let Self(origin, row, slice) = self;
        let [width, height, _] = extent.size;
        let row = if row == 0 { width } else { row };
        let least_slice = row.saturating_mul(height);
        let pitches = Pitches {
            row,
            slice: if slice == 0 { least_slice } else { slice },
        };
        ensure!(
            row >= width && pitches.slice >= least_slice && pitches.slice.is_multiple_of(row),
            CL_INVALID_VALUE,
            "row pitch {row} and slice pitch {slice} do not suit a region of {:?}",
            extent.size
        );
        let offset = pitches.offset_of(triple(origin, "origin")?, 1);
        let fits = |offset: &usize| {
            extent
                .span(pitches)
                .and_then(|span| span.checked_add(*offset))
                .is_some_and(|end| end <= isize::MAX as usize)
        };
        let offset = offset
            .filter(fits)
            .ok_or_else(|| Error::new(CL_INVALID_VALUE, "the region's offsets overflow"))?;
        Ok((offset, pitches))
    }

    unsafe fn in_buffer<'a>(
        self,
        call: &Call,
        buffer: cl_mem,
        size: *const usize,
    ) -> Result<Region<'a>> {
        let buffer = call.mem(buffer)?;
        let extent = Extent {
            size: triple(size, "region")?,
            element: 1,
        };
        ensure!(
            !extent.size.contains(&0),
            CL_INVALID_VALUE,
            "the region {:?} is empty",
            extent.size
        );
        let (offset, pitches) = self.resolve(extent)?;
        Region::of_buffer(buffer, offset, pitches, extent)
    }

    unsafe fn on_host(self, host: *const c_void, extent: Extent) -> Result<HostRows> {
        let (offset, pitches) = self.resolve(extent)?;
        Ok(HostRows {
            address: address_of(host, "host pointer")?.wrapping_add(offset),
            pitches,
        })
    }
}

pub unsafe fn enqueue_read_buffer_rect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    host_origin: *const usize,
    size: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *mut c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = Side(origin, row_pitch, slice_pitch).in_buffer(&call, buffer, size)?;
    let host = Side(host_origin, host_row_pitch, host_slice_pitch).on_host(host, region.extent)?;
    region.read_into(host, call, CL_COMMAND_READ_BUFFER_RECT, blocking)
}

pub unsafe fn enqueue_write_buffer_rect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    host_origin: *const usize,
    size: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *const c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = Side(origin, row_pitch, slice_pitch).in_buffer(&call, buffer, size)?;
    let host = Side(host_origin, host_row_pitch, host_slice_pitch).on_host(host, region.extent)?;
    region.write_from(host, call, CL_COMMAND_WRITE_BUFFER_RECT, blocking)
}

pub unsafe fn enqueue_copy_buffer_rect(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    size: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let from =
        Side(source_origin, source_row_pitch, source_slice_pitch).in_buffer(&call, source, size)?;
    let to =
        Side(target_origin, target_row_pitch, target_slice_pitch).in_buffer(&call, target, size)?;
    let (read, written) = (from.place.pitches(), to.place.pitches());
    ensure!(
        source != target || read.row == written.row || read.slice == written.slice,
        CL_INVALID_VALUE,
        "a copy within one buffer has other pitches on each side"
    );
    from.copy_to(to, call, CL_COMMAND_COPY_BUFFER_RECT)
}
