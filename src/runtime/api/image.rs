//! Making images, and asking about them.
#![allow(non_upper_case_globals)] // `CL_sRGBA`, as a pattern.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use super::arguments::{give_list, unknown_query};
use super::device_info::IMAGE_ALIGNMENT;
use super::external::MemProperties;
use super::flags;
use crate::cl::sys::*;
use crate::cl::{Error, ImageFormat, ImageShape, Info, Result, bail, ensure};
use crate::runtime::objects::memory::{
    Contents, ImageInfo, Request, extent_of, formats, has_slices, linear_layout,
};
use crate::runtime::objects::{Context, Device, Mem, Object};

pub(super) unsafe fn context_with_images<'a>(context: cl_context) -> Result<&'a Object<Context>> {
    let context = Object::<Context>::get(context)?;
    ensure!(
        context.devices.iter().any(|device| device.has_images()),
        CL_INVALID_OPERATION,
        "no device of the context has images"
    );
    Ok(context)
}

pub unsafe fn create_image(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    desc: *const cl_image_desc,
    host: *mut c_void,
) -> Result<cl_mem> {
    create_image_with_properties(context, null(), flags, format, desc, host)
}

pub unsafe fn create_image_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    desc: *const cl_image_desc,
    host: *mut c_void,
) -> Result<cl_mem> {
    let context = context_with_images(context)?;
    let properties = MemProperties::read(context, properties)?;
    flags::check(flags)?;
    let format = read_format(format)?;
    let desc = desc
        .as_ref()
        .ok_or_else(|| Error::new(CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor is null"))?;
    let shape = shape_of(context, format, desc)?;
    let parent = parent_of(context, desc)?;
    let flags = match parent {
        Some(parent) => flags::inherit(flags, parent.flags)?,
        None if flags == 0 => CL_MEM_READ_WRITE,
        None => flags,
    };
    flags::check_host_pointer(if parent.is_some() { 0 } else { flags }, host as usize)?;
    let contents = match parent {
        Some(parent) => Contents::Parent(parent, 0),
        None if host.is_null() => Contents::Undefined,
        None => Contents::Host(host as usize),
    };
    let has_memory = properties.is_external() || !matches!(contents, Contents::Undefined);
    check_levels(&shape, desc.num_mip_levels, has_memory)?;
    let mut image = lay_out(shape, desc, has_memory)?;
    if let Some(parent) = parent {
        image = fit_into(parent, image, desc.image_row_pitch)?;
    }
    formats::check_supported(context, flags, &shape)?;
    ensure!(
        image.size() as u64 <= context.max_allocation(),
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "an image of {} bytes is more than the device can allocate",
        image.size()
    );
    properties.create(Request {
        context,
        flags,
        properties: &[],
        size: 0,
        image: Some(image),
        contents,
    })
}

unsafe fn read_format(format: *const cl_image_format) -> Result<ImageFormat> {
    ensure!(
        !format.is_null(),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "the format is null"
    );
    let format = ImageFormat::from(format.read());
    ensure!(
        format.element_size().is_some(),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "{format} is not an image format"
    );
    Ok(format)
}

fn shape_of(context: &Context, format: ImageFormat, desc: &cl_image_desc) -> Result<ImageShape> {
    let (kind, width, height) = (desc.image_type, desc.image_width, desc.image_height);
    let size = match kind {
        CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => [width, 1, 1],
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, desc.image_array_size, 1],
        CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, desc.image_array_size],
        CL_MEM_OBJECT_IMAGE3D => [width, height, desc.image_depth],
        _ => bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "{kind:#x} is not an image type"
        ),
    };
    ensure!(
        desc.num_samples == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "num_samples is {}, and must be 0",
        desc.num_samples
    );
    let shape = ImageShape { kind, format, size };
    let verdicts = context
        .devices
        .iter()
        .map(|device| device.check_image_size(&shape));
    verdicts
        .reduce(Result::or)
        .unwrap_or(Ok(()))
        .map(|()| shape)
}

/// Intel's driver has `cl_khr_mipmap_image`, and programs ask for levels without looking for it.
/// They get level 0 alone, but only where any use of another level will be refused.
fn check_levels(shape: &ImageShape, levels: cl_uint, has_memory: bool) -> Result<()> {
    if levels <= 1 {
        return Ok(());
    }
    let longest_side = match shape.kind {
        CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_ARRAY => shape.size[0],
        CL_MEM_OBJECT_IMAGE2D => shape.size[0].max(shape.size[1]),
        // A command names a level of a 3D image or 2D array in a fourth coordinate. Reading that
        // could overrun the caller's array, and ignoring it would write to the wrong level.
        _ => bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the device has no cl_khr_mipmap_image, so an image of this type cannot have {levels} \
             mip levels"
        ),
    };
    ensure!(
        !has_memory,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "an image with mip levels cannot be given memory or first contents"
    );
    ensure!(
        longest_side
            .checked_shr(levels - 1)
            .is_some_and(|side| side > 0),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "an image whose longest side is {longest_side} cannot have {levels} mip levels"
    );
    log::warn!(
        "{levels} mip levels were asked for, but the device has no cl_khr_mipmap_image: the image \
         has level 0 only"
    );
    Ok(())
}

unsafe fn parent_of<'a>(
    context: &Object<Context>,
    desc: &cl_image_desc,
) -> Result<Option<&'a Object<Mem>>> {
    if desc.buffer.is_null() && desc.image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER {
        return Ok(None);
    }
    let parent = Object::<Mem>::get(desc.buffer)
        .map_err(|error| error.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
    ensure!(
        context.is(&parent.context),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the descriptor's object belongs to another context"
    );
    match (desc.image_type, parent.kind()) {
        (CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_BUFFER)
        | (CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D) => {}
        (CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_BUFFER) => ensure!(
            context
                .devices
                .iter()
                .any(|device| Device::has_images_from_buffers(device)),
            CL_INVALID_OPERATION,
            "the Level Zero driver makes no 2D image from a buffer"
        ),
        _ => bail!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of this type cannot be made from that object"
        ),
    }
    Ok(Some(parent))
}

/// Only an image that is given memory is given pitches.
fn lay_out(shape: ImageShape, desc: &cl_image_desc, has_memory: bool) -> Result<ImageInfo> {
    let (row, slice, extent) = (
        desc.image_row_pitch,
        desc.image_slice_pitch,
        extent_of(&shape),
    );
    let layout = linear_layout(shape.kind, extent, row, slice, CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure!(
        has_memory || row == 0 && (slice == 0 || !has_slices(shape.kind)),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "there are pitches but no host pointer"
    );
    ensure!(
        layout.row_pitch.is_multiple_of(extent.element)
            && layout.slice_pitch.is_multiple_of(layout.row_pitch),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "row pitch {row} splits a texel, or slice pitch {slice} a row"
    );
    Ok(ImageInfo { shape, layout })
}

fn fit_into(parent: &Mem, image: ImageInfo, given_pitch: usize) -> Result<ImageInfo> {
    let ImageShape { kind, format, size } = image.shape;
    let Some(original) = parent.image else {
        let alignment = IMAGE_ALIGNMENT * extent_of(&image.shape).element;
        ensure!(
            kind != CL_MEM_OBJECT_IMAGE2D
                || (given_pitch | parent.host_address).is_multiple_of(alignment),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch or the buffer's host pointer is not a multiple of {alignment}"
        );
        ensure!(
            image.size() <= parent.size,
            CL_INVALID_IMAGE_SIZE,
            "the image takes {} bytes and the buffer has {}",
            image.size(),
            parent.size
        );
        return Ok(image);
    };
    let stored_as = |format: ImageFormat| match format.order {
        CL_sRGBA => (CL_RGBA, format.data_type),
        CL_DEPTH => (CL_R, format.data_type),
        order => (order, format.data_type),
    };
    ensure!(
        stored_as(format) == stored_as(original.shape.format)
            && size == original.shape.size
            && [0, original.layout.row_pitch].contains(&given_pitch),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "an image made from another may differ from it only in a compatible channel order"
    );
    Ok(ImageInfo {
        layout: original.layout,
        ..image
    })
}

pub unsafe fn create_image_2d(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    create_from_sizes(
        context,
        flags,
        format,
        CL_MEM_OBJECT_IMAGE2D,
        [width, height, 1],
        [row_pitch, 0],
        host,
    )
}

pub unsafe fn create_image_3d(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    context_with_images(context)?;
    ensure!(
        depth > 1,
        CL_INVALID_IMAGE_SIZE,
        "the depth is {depth}, and this call asks for 2 or more"
    );
    create_from_sizes(
        context,
        flags,
        format,
        CL_MEM_OBJECT_IMAGE3D,
        [width, height, depth],
        [row_pitch, slice_pitch],
        host,
    )
}

/// The calls of OpenCL 1.0 have no descriptor to blame.
unsafe fn create_from_sizes(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: *mut c_void,
) -> Result<cl_mem> {
    let desc = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_row_pitch,
        image_slice_pitch,
        ..std::mem::zeroed()
    };
    create_image(context, flags, format, &desc, host).map_err(|error| match error.code() {
        CL_INVALID_IMAGE_DESCRIPTOR => error.with_code(CL_INVALID_IMAGE_SIZE),
        _ => error,
    })
}

pub unsafe fn get_supported_image_formats(
    context: cl_context,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    capacity: cl_uint,
    list: *mut cl_image_format,
    count: *mut cl_uint,
) -> Result<()> {
    let context = Object::<Context>::get(context)?;
    flags::check(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure!(
        formats::is_image_type(kind),
        CL_INVALID_VALUE,
        "{kind:#x} is not an image type"
    );
    let supported: Vec<_> = formats::supported(context, flags, kind)?
        .into_iter()
        .map(Into::into)
        .collect();
    give_list(&supported, capacity, list, count)
}

pub(super) fn image_of(mem: &Mem) -> Result<&ImageInfo> {
    mem.image.as_ref().ok_or_else(|| {
        Error::new(
            CL_INVALID_MEM_OBJECT,
            "the object is a buffer, not an image",
        )
    })
}

pub unsafe fn get_image_info(image: cl_mem, name: cl_image_info, info: Info) -> Result<()> {
    let mem = Object::<Mem>::get(image)?;
    let ImageInfo { shape, layout } = &mem.presented_image(*image_of(mem)?);
    let [width, second, third] = shape.size;
    let [height, depth, layers] = match shape.kind {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [0, 0, second],
        CL_MEM_OBJECT_IMAGE2D => [second, 0, 0],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [second, 0, third],
        CL_MEM_OBJECT_IMAGE3D => [second, third, 0],
        _ => [0; 3],
    };
    match name {
        CL_IMAGE_FORMAT => info.value(cl_image_format::from(shape.format)),
        CL_IMAGE_ELEMENT_SIZE => info.value(extent_of(shape).element),
        CL_IMAGE_ROW_PITCH => info.value(layout.row_pitch),
        CL_IMAGE_SLICE_PITCH => info.value(layout.slice_pitch),
        CL_IMAGE_WIDTH => info.value(width),
        CL_IMAGE_HEIGHT => info.value(height),
        CL_IMAGE_DEPTH => info.value(depth),
        CL_IMAGE_ARRAY_SIZE => info.value(layers),
        CL_IMAGE_BUFFER => info.value(
            mem.parent
                .as_ref()
                .map_or(null_mut(), |parent| parent.handle()),
        ),
        CL_IMAGE_NUM_MIP_LEVELS => info.value::<cl_uint>(0),
        CL_IMAGE_NUM_SAMPLES => info.value(mem.multisample().map_or(0, |image| image.samples)),
        _ => unknown_query(name),
    }
}
