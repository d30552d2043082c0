//! Setting kernel arguments. Level Zero takes any bytes for any argument, so all checks are here.

use std::ffi::c_void;
use std::slice;
use std::sync::Arc;

use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::compiler::il::ArgumentKind;
use crate::runtime::objects::programs::{Kernel, Value, check_memory};
use crate::runtime::objects::{Context, Mem, Object, Platform, Sampler};

pub unsafe fn set_kernel_arg(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_size: usize,
    arg_value: *const c_void,
) -> Result<()> {
    set(kernel, arg_index, |kind, context| {
        value(kind, context, arg_size, arg_value)
    })
}

pub unsafe fn set_kernel_arg_svm_pointer(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_value: *const c_void,
) -> Result<()> {
    set_pointer(kernel, arg_index, arg_value, |context, address| {
        check_svm(context, address, CL_INVALID_ARG_VALUE)?;
        Ok(Value::Svm(address))
    })
}

pub unsafe fn set_kernel_arg_mem_pointer(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_value: *const c_void,
) -> Result<()> {
    set_pointer(kernel, arg_index, arg_value, |context, address| {
        check_usm(context, address, CL_INVALID_ARG_VALUE)?;
        Ok(Value::Usm(address))
    })
}

/// `value` is asked about a pointer that is not null.
unsafe fn set_pointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
    value: impl FnOnce(&Context, usize) -> Result<Value>,
) -> Result<()> {
    set(kernel, index, |kind, context| {
        ensure!(
            matches!(kind, ArgumentKind::Global | ArgumentKind::Constant),
            CL_INVALID_ARG_VALUE,
            "it is not a pointer to global or constant memory"
        );
        match pointer as usize {
            0 => Ok(Value::Null),
            address => value(context, address),
        }
    })
}

unsafe fn set(
    kernel: cl_kernel,
    index: cl_uint,
    value: impl FnOnce(ArgumentKind, &Object<Context>) -> Result<Value>,
) -> Result<()> {
    let kernel = Object::<Kernel>::get(kernel)?;
    let value = value(kernel.argument(index)?.kind, &kernel.program.context);
    let index = index as usize;
    kernel.set(index, value.map_err(|error| kernel.blame(index, &error))?);
    Ok(())
}

unsafe fn value(
    kind: ArgumentKind,
    context: &Object<Context>,
    size: usize,
    data: *const c_void,
) -> Result<Value> {
    let wanted = match kind {
        ArgumentKind::Local { .. } => {
            ensure!(
                data.is_null(),
                CL_INVALID_ARG_VALUE,
                "local memory takes a size and a null value"
            );
            ensure!(
                size > 0 || Platform::get().is_ok_and(|platform| platform.is_3_1()),
                CL_INVALID_ARG_SIZE,
                "the size of its local memory is 0, which needs OpenCL 3.1"
            );
            return Ok(Value::Local(size));
        }
        ArgumentKind::Unsupported(what) => bail!(CL_INVALID_ARG_VALUE, "zeglass has no {what}"),
        ArgumentKind::Value { size } => size as usize,
        ArgumentKind::Word if matches!(size, 1 | 2) => size,
        ArgumentKind::Word => size_of::<u32>(),
        _ => size_of::<cl_mem>(),
    };
    let is_pointer = matches!(kind, ArgumentKind::Global | ArgumentKind::Constant);
    let is_sampler = kind == ArgumentKind::Sampler;
    ensure!(
        is_pointer || !data.is_null(),
        if is_sampler {
            CL_INVALID_SAMPLER
        } else {
            CL_INVALID_ARG_VALUE
        },
        "the value is null"
    );
    ensure!(
        size == wanted,
        CL_INVALID_ARG_SIZE,
        "it has {wanted} bytes, not {size}"
    );
    if data.is_null() {
        return Ok(Value::Null);
    }
    if let ArgumentKind::Value { .. } | ArgumentKind::Word = kind {
        let bytes = slice::from_raw_parts(data.cast(), size);
        return Ok(Value::Bytes(smallvec::SmallVec::from_slice(bytes)));
    }
    match data.cast::<*mut c_void>().read_unaligned() {
        handle if is_pointer && handle.is_null() => Ok(Value::Null),
        handle if is_sampler => sampler(Object::get(handle)?, context),
        handle => memory(Object::get(handle)?, kind, context),
    }
}

fn sampler(sampler: &Object<Sampler>, context: &Object<Context>) -> Result<Value> {
    ensure!(
        context.is(&sampler.context),
        CL_INVALID_SAMPLER,
        "the sampler belongs to another context"
    );
    Ok(Value::Sampler(sampler.share()))
}

fn memory(memory: &Object<Mem>, kind: ArgumentKind, context: &Object<Context>) -> Result<Value> {
    ensure!(
        context.is(&memory.context),
        CL_INVALID_MEM_OBJECT,
        "the memory object belongs to another context"
    );
    check_memory(kind, memory)?;
    Ok(Value::Memory(Arc::downgrade(&memory.share())))
}

pub(super) fn check_svm(context: &Context, address: usize, code: cl_int) -> Result<()> {
    ensure!(
        context.svm.find(address).is_some(),
        code,
        "{address:#x} is not in memory from clSVMAlloc"
    );
    Ok(())
}

/// Any pointer will do, unless a driver must know it.
pub(super) fn check_usm(context: &Context, address: usize, code: cl_int) -> Result<()> {
    let mut devices = context.devices.iter();
    ensure!(
        !devices.any(|device| device.ze.quirks.refuses_unknown_pointers)
            || context.svm.find(address).is_some(),
        code,
        "{address:#x} is not in an allocation of this context"
    );
    Ok(())
}
