//! `clSetKernelExecInfo`: the memory that a kernel reaches without an argument.

use std::ffi::c_void;

use super::arguments::{check_svm, check_usm};
use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::runtime::api::usm::check_kind;
use crate::runtime::objects::Object;
use crate::runtime::objects::memory::UsmKind;
use crate::runtime::objects::programs::Kernel;

pub unsafe fn set_kernel_exec_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let kernel = Object::<Kernel>::get(kernel)?;
    let context = &kernel.program.context;
    let allow = |kind| {
        check_kind(context, kind)?;
        let is_allowed = flag(size, value)?;
        kernel.change_indirect_access(|access| {
            access.usm_kinds.retain(|other| *other != kind);
            access.usm_kinds.extend(is_allowed.then_some(kind));
        });
        Ok(())
    };
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            let addresses = addresses(size, value)?;
            for address in &addresses {
                check_svm(context, *address, CL_INVALID_VALUE)?;
            }
            kernel.change_indirect_access(|access| access.svm_pointers = Some(addresses));
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(
                !flag(size, value)?,
                CL_INVALID_OPERATION,
                "no device has fine-grained system SVM"
            );
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let addresses = addresses(size, value)?;
            for address in &addresses {
                check_usm(context, *address, CL_INVALID_VALUE)?;
            }
            kernel.change_indirect_access(|access| access.usm_pointers = addresses);
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => allow(UsmKind::Host),
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => allow(UsmKind::Device),
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => allow(UsmKind::Shared),
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a kind of execution information"
        ),
    }
}

unsafe fn flag(size: usize, value: *const c_void) -> Result<bool> {
    ensure!(
        size == size_of::<cl_bool>() && !value.is_null(),
        CL_INVALID_VALUE,
        "the {size} bytes at {value:p} are not a cl_bool"
    );
    Ok(value.cast::<cl_bool>().read_unaligned() != CL_FALSE)
}

/// Without the null ones.
unsafe fn addresses(size: usize, value: *const c_void) -> Result<Vec<usize>> {
    ensure!(
        size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null()),
        CL_INVALID_VALUE,
        "the {size} bytes at {value:p} are not a list of pointers"
    );
    let read = |index| value.cast::<usize>().add(index).read_unaligned();
    let all = (0..size / size_of::<usize>()).map(read);
    Ok(all.filter(|address| *address != 0).collect())
}
