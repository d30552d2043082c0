//! Setting kernel arguments. Level Zero takes any bytes for any argument, so all checks are here.

use std::ffi::c_void;
use std::slice;
use std::sync::Arc;

use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::compiler::il::ArgumentKind;
use crate::runtime::objects::programs::{Kernel, Value, check_memory};
use crate::runtime::objects::{Context, Mem, Object, Sampler};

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
    let value = |kind, context: &Object<Context>| {
        ensure!(
            matches!(kind, ArgumentKind::Global | ArgumentKind::Constant),
            CL_INVALID_ARG_VALUE,
            "it is not a pointer to global or constant memory"
        );
        match arg_value as usize {
            0 => Ok(Value::Null),
            address => {
                check_svm(context, address, CL_INVALID_ARG_VALUE).map(|()| Value::Svm(address))
            }
        }
    };
    set(kernel, arg_index, value)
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
                size > 0,
                CL_INVALID_ARG_SIZE,
                "the size of its local memory is 0"
            );
            return Ok(Value::Local(size));
        }
        ArgumentKind::Unsupported(what) => bail!(CL_INVALID_ARG_VALUE, "zeglass has no {what}"),
        ArgumentKind::Value { size } => size as usize,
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
    if let ArgumentKind::Value { .. } = kind {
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
    check_memory(kind, memory.kind(), memory.flags)?;
    Ok(Value::Memory(Arc::downgrade(&memory.share())))
}

fn check_svm(context: &Context, address: usize, code: cl_int) -> Result<()> {
    ensure!(
        context.svm.find(address).is_some(),
        code,
        "{address:#x} is not in memory from clSVMAlloc"
    );
    Ok(())
}

pub unsafe fn set_kernel_exec_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let kernel = Object::<Kernel>::get(kernel)?;
    let is_well_formed = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            size == size_of::<cl_bool>() && !value.is_null()
        }
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a kind of execution information"
        ),
    };
    ensure!(
        is_well_formed,
        CL_INVALID_VALUE,
        "the value is at {value:p} and has {size} bytes"
    );
    if name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM {
        let wanted = value.cast::<cl_bool>().read_unaligned();
        ensure!(
            wanted == CL_FALSE,
            CL_INVALID_OPERATION,
            "no device has fine-grained system SVM"
        );
        return Ok(());
    }
    for index in 0..size / size_of::<usize>() {
        let address = value.cast::<usize>().add(index).read_unaligned();
        if address != 0 {
            check_svm(&kernel.program.context, address, CL_INVALID_VALUE)?;
        }
    }
    kernel.set_reaches_svm();
    Ok(())
}
