//! Making and releasing programs. Source, IL and binaries are copied at once.

use std::ffi::{c_char, c_void};
use std::slice;
use std::sync::Arc;

use super::{c_string, positions};
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail, ensure};
use crate::compiler::binary::{self, Binary};
use crate::compiler::{il, source};
use crate::runtime::api::arguments::{filled_list, retain};
use crate::runtime::objects::programs::{Executable, Program, ProgramSource, check_room};
use crate::runtime::objects::{Context, Device, Object};

pub unsafe fn create_program_with_source(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Result<cl_program> {
    let context = Object::<Context>::get(context)?;
    let strings = filled_list(count, strings, "strings")?;
    let text = |(index, &string): (usize, &*const c_char)| {
        ensure!(
            !string.is_null(),
            CL_INVALID_VALUE,
            "source string {index} is null"
        );
        Ok(
            match if lengths.is_null() {
                0
            } else {
                *lengths.add(index)
            } {
                0 => c_string(string).unwrap_or_default(),
                length => bytes(string.cast(), length)?,
            },
        )
    };
    let strings = strings
        .iter()
        .enumerate()
        .map(text)
        .collect::<Result<Vec<_>>>()?;
    check_room_below(source::MAX_SIZE, &strings)?;
    let source = source::join(&strings).map_err(|why| Error::new(CL_OUT_OF_HOST_MEMORY, why))?;
    Ok(Program::new(
        context,
        context.devices.clone(),
        ProgramSource::Source(source),
    )
    .hand_out())
}

pub unsafe fn create_program_with_il(
    context: cl_context,
    il: *const c_void,
    length: usize,
) -> Result<cl_program> {
    let context = Object::<Context>::get(context)?;
    let code = bytes(il.cast(), length)?;
    check_room_below(il::MAX_SIZE, &[code])?;
    let constants = il::scan(code)
        .map_err(|why| Error::new(CL_INVALID_VALUE, why))?
        .constants;
    let origin = ProgramSource::Il {
        code: code.into(),
        constants,
    };
    Ok(Program::new(context, context.devices.clone(), origin).hand_out())
}

pub unsafe fn create_program_with_binary(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    binary_status: *mut cl_int,
) -> Result<cl_program> {
    let (context, positions) = listed_devices(context, num_devices, device_list)?;
    ensure!(
        !lengths.is_null() && !binaries.is_null(),
        CL_INVALID_VALUE,
        "the binaries or their lengths are null"
    );
    // Every binary gets its status, also after a bad one.
    let read = |index: usize| {
        let binary = bytes(*binaries.add(index), *lengths.add(index))
            .and_then(|bytes| decode(bytes, &context.devices[positions[index]]));
        if !binary_status.is_null() {
            *binary_status.add(index) = binary.as_ref().map_or_else(Error::code, |_| CL_SUCCESS);
        }
        binary
    };
    let binaries: Vec<_> = (0..positions.len()).map(read).collect();
    let origin = ProgramSource::Binaries(binaries.into_iter().collect::<Result<_>>()?);
    let devices = positions
        .iter()
        .map(|&at| context.devices[at].clone())
        .collect();
    Ok(Program::new(context, devices, origin).hand_out())
}

/// What is over its parser's `limit` is left for that to refuse.
fn check_room_below(limit: usize, parts: &[&[u8]]) -> Result<()> {
    let size = parts
        .iter()
        .fold(0, |sum: usize, part| sum.saturating_add(part.len()));
    if size > limit {
        Ok(())
    } else {
        check_room(size)
    }
}

fn decode(bytes: &[u8], device: &Device) -> Result<Arc<Binary>> {
    check_room_below(binary::MAX_SIZE, &[bytes])?;
    let invalid = |why| Error::new(CL_INVALID_BINARY, why);
    let binary = Arc::new(Binary::decode(bytes).map_err(invalid)?);
    for module in &binary.modules {
        il::scan(module).map_err(invalid)?;
    }
    // Only the driver knows which native code suits the device.
    if binary.foreign_code().is_some() {
        Executable::of_foreign_code(device.ze, binary.clone())?;
    }
    Ok(binary)
}

pub unsafe fn create_program_with_built_in_kernels(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    _kernel_names: *const c_char,
) -> Result<cl_program> {
    listed_devices(context, num_devices, device_list)?;
    bail!(CL_INVALID_VALUE, "no device has built-in kernels")
}

pub unsafe fn retain_program(program: cl_program) -> Result<()> {
    retain::<Program>(program)
}

pub unsafe fn release_program(program: cl_program) -> Result<()> {
    Object::<Program>::release(program).map(drop)
}

pub unsafe fn set_program_release_callback(
    program: cl_program,
    _notify: ObjectCallback,
    _user_data: *mut c_void,
) -> Result<()> {
    Object::<Program>::get(program)?;
    bail!(
        CL_INVALID_OPERATION,
        "no device has destructors for program-scope variables"
    )
}

pub unsafe fn set_program_specialization_constant(
    program: cl_program,
    spec_id: cl_uint,
    spec_size: usize,
    spec_value: *const c_void,
) -> Result<()> {
    Object::<Program>::get(program)?.set_constant(spec_id, bytes(spec_value.cast(), spec_size))
}

/// The context, and where in it the listed devices are. There must be at least one.
unsafe fn listed_devices<'a>(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
) -> Result<(&'a Object<Context>, Vec<usize>)> {
    let context = Object::<Context>::get(context)?;
    let positions = positions(count, devices, &context.devices)?;
    ensure!(
        !positions.is_empty(),
        CL_INVALID_VALUE,
        "the list of devices is empty"
    );
    Ok((context, positions))
}

unsafe fn bytes<'a>(data: *const u8, length: usize) -> Result<&'a [u8]> {
    ensure!(
        !data.is_null() && (1..=isize::MAX as usize).contains(&length),
        CL_INVALID_VALUE,
        "the data is at {data:p} and has {length} bytes"
    );
    Ok(slice::from_raw_parts(data, length))
}
