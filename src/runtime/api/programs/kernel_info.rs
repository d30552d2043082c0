//! Queries about kernels.

use std::ffi::c_void;

use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, ensure};
use crate::compiler::il::{Access, ArgumentKind};
use crate::compiler::source;
use crate::runtime::api::arguments::unknown_query;
use crate::runtime::objects::programs::{Instance, Kernel, ProgramSource};
use crate::runtime::objects::{Device, Object};

pub unsafe fn get_kernel_info(kernel: cl_kernel, name: cl_kernel_info, out: Info) -> Result<()> {
    let kernel = Object::<Kernel>::get(kernel)?;
    let signature = &kernel.signature;
    match name {
        CL_KERNEL_FUNCTION_NAME => out.text(&signature.name),
        CL_KERNEL_NUM_ARGS => out.value(signature.arguments.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => out.value(kernel.reference_count()),
        CL_KERNEL_CONTEXT => out.value(kernel.program.context.handle()),
        CL_KERNEL_PROGRAM => out.value(kernel.program.handle()),
        CL_KERNEL_ATTRIBUTES => match &kernel.program.origin {
            ProgramSource::Source(text) => {
                out.text(source::as_written(&signature.attributes, text))
            }
            ProgramSource::Link => out.text(&*signature.attributes),
            ProgramSource::Il { .. } | ProgramSource::Binaries(_) => out.text(""),
        },
        _ => unknown_query(name),
    }
}

pub unsafe fn get_kernel_arg_info(
    kernel: cl_kernel,
    arg_index: cl_uint,
    name: cl_kernel_arg_info,
    out: Info,
) -> Result<()> {
    let argument = Object::<Kernel>::get(kernel)?.argument(arg_index)?;
    let text = |text: &Option<String>| match text {
        Some(text) => out.text(text),
        None => bail!(
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the kernel's code does not have this name"
        ),
    };
    // `opencl-sys` declares the qualifiers with 32 bits, but they are a `cl_bitfield`.
    let bit = |is_set: bool, bit| if is_set { cl_bitfield::from(bit) } else { 0 };
    match name {
        CL_KERNEL_ARG_NAME => text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => text(&argument.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => out.value(match argument.kind {
            ArgumentKind::Value { .. } | ArgumentKind::Word | ArgumentKind::Sampler => {
                CL_KERNEL_ARG_ADDRESS_PRIVATE
            }
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_GLOBAL,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => out.value(match argument.kind {
            ArgumentKind::Image {
                access: Access::Read,
                ..
            } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image {
                access: Access::Write,
                ..
            } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image { .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => out.value(
            bit(argument.is_const, CL_KERNEL_ARG_TYPE_CONST)
                | bit(argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                | bit(argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        ),
        _ => unknown_query(name),
    }
}

/// The device may be null if the kernel has only one.
unsafe fn on_device<'a>(
    kernel: cl_kernel,
    device: cl_device_id,
) -> Result<(&'a Kernel, &'a Object<Device>, &'a Instance)> {
    let kernel = Object::<Kernel>::get(kernel)?;
    let device = match &kernel.program.devices[..] {
        [only] if device.is_null() => only,
        _ => Object::<Device>::get(device)?,
    };
    let instance = kernel
        .on(device)
        .map_err(|error| error.with_code(CL_INVALID_DEVICE))?;
    Ok((kernel, device, instance))
}

pub unsafe fn get_kernel_work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    out: Info,
) -> Result<()> {
    let (kernel, _, instance) = on_device(kernel, device)?;
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => out.value(instance.limits.group),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            out.value(instance.limits.required.unwrap_or_default())
        }
        CL_KERNEL_LOCAL_MEM_SIZE => out.value(kernel.local_memory(instance)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => out.value(instance.preferred_multiple),
        CL_KERNEL_PRIVATE_MEM_SIZE => out.value(instance.private_memory),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => out.value(instance.spill_memory),
        _ => unknown_query(name),
    }
}

pub unsafe fn get_kernel_sub_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const c_void,
    out: Info,
) -> Result<()> {
    let (kernel, device, instance) = on_device(kernel, device)?;
    ensure!(
        device.has_sub_groups(),
        CL_INVALID_OPERATION,
        "the device has no sub-groups"
    );
    let Instance {
        sub_group_size,
        limits,
        ..
    } = *instance;
    // The product of up to `most` sizes.
    let compiled = |most| {
        ensure!(
            !input.is_null(),
            CL_INVALID_VALUE,
            "the query's input is null"
        );
        let read = |index| input.cast::<usize>().add(index).read_unaligned();
        Ok((0..sizes_in(input_size, most)?)
            .map(read)
            .fold(1, usize::saturating_mul))
    };
    match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
            compiled(3).and_then(|_| out.value(sub_group_size))
        }
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => out.value(compiled(3)?.div_ceil(sub_group_size)),
        CL_KERNEL_MAX_NUM_SUB_GROUPS => out.value(limits.group.div_ceil(sub_group_size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => {
            out.value(kernel.signature.required_sub_groups.unwrap_or(0) as usize)
        }
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => out.value(instance.required_sub_group_size),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let (capacity, answer, _) = out.raw();
            let dimensions = if answer.is_null() {
                3
            } else {
                sizes_in(capacity, 3)?
            };
            let size = limits.group_with(compiled(1)?, sub_group_size, dimensions);
            out.slice(&size.unwrap_or_default()[..dimensions])
        }
        _ => unknown_query(name),
    }
}

pub use get_kernel_sub_group_info as get_kernel_sub_group_info_khr;

/// How many values of `size_t` there are in so many bytes: 1 to `most`.
fn sizes_in(bytes: usize, most: usize) -> Result<usize> {
    let count = bytes / size_of::<usize>();
    ensure!(
        bytes.is_multiple_of(size_of::<usize>()) && (1..=most).contains(&count),
        CL_INVALID_VALUE,
        "{bytes} bytes are not 1 to {most} values of size_t"
    );
    Ok(count)
}
