//! Commands on images.

use std::ffi::c_void;

use super::arguments::{address_of, give, triple};
use super::command::Call;
use super::image::image_of;
use super::memory::map;
use super::region::Region;
use crate::cl::sys::*;
use crate::cl::{Events, Result, ensure};
use crate::runtime::objects::memory::{
    Extent, HostRows, Pitches, extent_of, formats, has_slices, linear_layout,
};

unsafe fn image_region<'a>(
    call: &Call,
    image: cl_mem,
    origin: *const usize,
    size: *const usize,
) -> Result<Region<'a>> {
    let mem = call.mem(image)?;
    let shape = &image_of(mem)?.shape;
    ensure!(
        call.queue.device.has_images(),
        CL_INVALID_OPERATION,
        "the queue's device has no images"
    );
    call.queue.device.check_image_size(shape)?;
    let (origin, size) = (triple(origin, "origin")?, triple(size, "region")?);
    ensure!(
        (0..3)
            .all(|axis| size[axis] > 0
                && origin[axis].saturating_add(size[axis]) <= shape.size[axis]),
        CL_INVALID_VALUE,
        "the region {size:?} at {origin:?} is empty or not within the image's {:?}",
        shape.size
    );
    let extent = Extent {
        size,
        ..extent_of(shape)
    };
    Ok(Region {
        mem,
        place: mem.place().at(origin, extent.element),
        extent,
    })
}

/// For the calls that sharing checks the layout of an import with.
unsafe fn viewed_region<'a>(
    call: &Call,
    image: cl_mem,
    origin: *const usize,
    size: *const usize,
) -> Result<Region<'a>> {
    let region = image_region(call, image, origin, size)?;
    let place = region
        .mem
        .place_for_kernels()
        .at(triple(origin, "origin")?, region.extent.element);
    Ok(Region { place, ..region })
}

fn host_rows(
    region: &Region,
    host: *const c_void,
    row_pitch: usize,
    slice_pitch: usize,
) -> Result<HostRows> {
    let kind = region.mem.kind();
    ensure!(
        slice_pitch == 0 || has_slices(kind),
        CL_INVALID_VALUE,
        "the image has no slices, so its slice pitch is 0 and not {slice_pitch}"
    );
    let layout = linear_layout(
        kind,
        region.extent,
        row_pitch,
        slice_pitch,
        CL_INVALID_VALUE,
    )?;
    Ok(HostRows {
        address: address_of(host, "host pointer")?,
        pitches: Pitches::of_image(kind, &layout),
    })
}

pub unsafe fn enqueue_read_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    size: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = viewed_region(&call, image, origin, size)?;
    let host = host_rows(&region, host, row_pitch, slice_pitch)?;
    region.read_into(host, call, CL_COMMAND_READ_IMAGE, blocking)
}

pub unsafe fn enqueue_write_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    size: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *const c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = viewed_region(&call, image, origin, size)?;
    let host = host_rows(&region, host, row_pitch, slice_pitch)?;
    region.write_from(host, call, CL_COMMAND_WRITE_IMAGE, blocking)
}

pub unsafe fn enqueue_copy_image(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    size: *const usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let format_of = |image| image_of(call.mem(image)?).map(|image| image.shape.format);
    let (from, to) = (format_of(source)?, format_of(target)?);
    ensure!(
        from == to,
        CL_IMAGE_FORMAT_MISMATCH,
        "the source is {from} and the destination {to}"
    );
    let source = viewed_region(&call, source, source_origin, size)?;
    let target = viewed_region(&call, target, target_origin, size)?;
    source.copy_to(target, call, CL_COMMAND_COPY_IMAGE)
}

/// The bytes of a buffer that hold `texels` with no gaps.
unsafe fn packed_region<'a>(
    call: &Call,
    buffer: cl_mem,
    offset: usize,
    texels: &Region,
) -> Result<Region<'a>> {
    let buffer = call.mem(buffer)?;
    let is_own = texels
        .mem
        .parent
        .as_ref()
        .is_some_and(|parent| parent.is(buffer));
    ensure!(
        !is_own || texels.mem.kind() != CL_MEM_OBJECT_IMAGE1D_BUFFER,
        CL_INVALID_MEM_OBJECT,
        "the image was made from this very buffer"
    );
    Region::of_buffer(buffer, offset, texels.extent.tight(), texels.extent)
}

pub unsafe fn enqueue_copy_image_to_buffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    size: *const usize,
    offset: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let texels = image_region(&call, image, origin, size)?;
    let bytes = packed_region(&call, buffer, offset, &texels)?;
    texels.copy_to(bytes, call, CL_COMMAND_COPY_IMAGE_TO_BUFFER)
}

pub unsafe fn enqueue_copy_buffer_to_image(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    size: *const usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let texels = image_region(&call, image, origin, size)?;
    packed_region(&call, buffer, offset, &texels)?.copy_to(
        texels,
        call,
        CL_COMMAND_COPY_BUFFER_TO_IMAGE,
    )
}

pub unsafe fn enqueue_fill_image(
    queue: cl_command_queue,
    image: cl_mem,
    color: *const c_void,
    origin: *const usize,
    size: *const usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let region = image_region(&call, image, origin, size)?;
    let format = image_of(region.mem)?.shape.format;
    address_of(color, "colour")?;
    let color = match format.order {
        CL_DEPTH => [color.cast::<u32>().read_unaligned(), 0, 0, 0],
        _ => color.cast::<[u32; 4]>().read_unaligned(),
    };
    region.fill(formats::texel(format, color), call, CL_COMMAND_FILL_IMAGE)
}

pub unsafe fn enqueue_map_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    access: cl_map_flags,
    origin: *const usize,
    size: *const usize,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    events: Events,
) -> Result<*mut c_void> {
    let call = Call::new(queue, events)?;
    let Region { mem, extent, .. } = image_region(&call, image, origin, size)?;
    let kind = mem.kind();
    ensure!(
        !row_pitch.is_null() && (!slice_pitch.is_null() || !has_slices(kind)),
        CL_INVALID_VALUE,
        "there is nowhere to put a pitch"
    );
    let host = map(
        call,
        mem,
        triple(origin, "origin")?,
        extent,
        access,
        blocking != CL_FALSE,
    )?;
    let Pitches { row, slice } = host.pitches;
    give(row_pitch, row);
    give(
        slice_pitch,
        match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => row,
            _ if has_slices(kind) => slice,
            _ => 0,
        },
    );
    Ok(host.address as _)
}
