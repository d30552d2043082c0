//! Making and releasing kernels.

use std::ffi::c_char;

use super::build::build_if_only_loaded;
use super::c_string;
use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::runtime::api::arguments::{give, retain};
use crate::runtime::objects::Object;
use crate::runtime::objects::programs::{Kernel, Program};

pub unsafe fn create_kernel(program: cl_program, kernel_name: *const c_char) -> Result<cl_kernel> {
    let program = Object::<Program>::get(program)?;
    let name = c_string(kernel_name);
    let Some(name) = name else {
        bail!(CL_INVALID_VALUE, "the kernel's name is null");
    };
    build_if_only_loaded(program)?;
    Ok(Kernel::new(program, &String::from_utf8_lossy(name))?.hand_out())
}

pub unsafe fn create_kernels_in_program(
    program: cl_program,
    num_kernels: cl_uint,
    kernels: *mut cl_kernel,
    num_kernels_ret: *mut cl_uint,
) -> Result<()> {
    let program = Object::<Program>::get(program)?;
    build_if_only_loaded(program)?;
    let mut names = program.signatures()?;
    // A kernel that differs between the devices is left out.
    names.retain(|signature| Kernel::is_common(program, &signature.name));
    let count = names.len();
    if !kernels.is_null() {
        ensure!(
            num_kernels as usize >= count,
            CL_INVALID_VALUE,
            "the program has {count} kernels but there is room for {num_kernels}"
        );
        let made = names
            .iter()
            .map(|signature| Kernel::new(program, &signature.name));
        for (index, kernel) in made.collect::<Result<Vec<_>>>()?.iter().enumerate() {
            kernels.add(index).write(kernel.hand_out());
        }
    }
    give(num_kernels_ret, count as cl_uint);
    Ok(())
}

pub unsafe fn clone_kernel(source_kernel: cl_kernel) -> Result<cl_kernel> {
    Ok(Object::<Kernel>::get(source_kernel)?
        .duplicate()?
        .hand_out())
}

pub unsafe fn retain_kernel(kernel: cl_kernel) -> Result<()> {
    retain::<Kernel>(kernel)
}

pub unsafe fn release_kernel(kernel: cl_kernel) -> Result<()> {
    Object::<Kernel>::release(kernel).map(drop)
}
