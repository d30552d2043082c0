//! Queries about programs.

use crate::cl::sys::*;
use crate::cl::{Info, Result, ensure};
use crate::runtime::api::arguments::unknown_query;
use crate::runtime::objects::programs::{Build, Program, ProgramSource, check_room};
use crate::runtime::objects::{Device, Object};

pub unsafe fn get_program_info(
    program: cl_program,
    name: cl_program_info,
    out: Info,
) -> Result<()> {
    let program = Object::<Program>::get(program)?;
    match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => out.value(program.reference_count()),
        (CL_PROGRAM_CONTEXT, _) => out.value(program.context.handle()),
        (CL_PROGRAM_NUM_DEVICES, _) => out.value(program.devices.len() as cl_uint),
        (CL_PROGRAM_DEVICES, _) => out.slice(
            &program
                .devices
                .iter()
                .map(|d| d.handle())
                .collect::<Vec<_>>(),
        ),
        (CL_PROGRAM_SOURCE, ProgramSource::Source(source)) => out.text(source),
        (CL_PROGRAM_SOURCE, _) => out.text(""),
        (CL_PROGRAM_IL, ProgramSource::Il { code, .. }) => out.slice(code),
        (CL_PROGRAM_IL, _) => out.slice::<u8>(&[]),
        (CL_PROGRAM_BINARY_SIZES, _) => {
            out.slice(&binaries(program)?.iter().map(Vec::len).collect::<Vec<_>>())
        }
        (CL_PROGRAM_BINARIES, _) => write_binaries(program, out),
        (CL_PROGRAM_NUM_KERNELS, _) => out.value(program.signatures()?.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => {
            let kernels = program.signatures()?;
            out.text(
                kernels
                    .iter()
                    .map(|kernel| &*kernel.name)
                    .collect::<Vec<_>>()
                    .join(";"),
            )
        }
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            out.flag(false)
        }
        _ => unknown_query(name),
    }
}

/// Empty for a device that has none.
fn binaries(program: &Program) -> Result<Vec<Vec<u8>>> {
    let encode = |build: Build| match build.binary {
        Some(binary) => check_room(binary.size()).map(|()| binary.encode()),
        None => Ok(Vec::new()),
    };
    program.builds().into_iter().map(encode).collect()
}

/// This query reads its answer's place: an array of pointers to where the binaries go.
unsafe fn write_binaries(program: &Program, out: Info) -> Result<()> {
    let (capacity, array, _) = out.raw();
    let mut places = vec![std::ptr::null_mut::<u8>(); program.devices.len()];
    if !array.is_null() {
        let size = size_of_val(&places[..]);
        ensure!(
            capacity >= size,
            CL_INVALID_VALUE,
            "the pointers take {size} bytes but there are {capacity}"
        );
        for (index, binary) in binaries(program)?.iter().enumerate() {
            places[index] = array.cast::<*mut u8>().add(index).read_unaligned();
            if !places[index].is_null() {
                places[index].copy_from(binary.as_ptr(), binary.len());
            }
        }
    }
    out.slice(&places)
}

pub unsafe fn get_program_build_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    out: Info,
) -> Result<()> {
    let program = Object::<Program>::get(program)?;
    let device = Object::<Device>::get(device)?;
    let build = program.builds().swap_remove(program.index_of(device)?);
    match name {
        CL_PROGRAM_BUILD_STATUS => out.value(build.status),
        CL_PROGRAM_BUILD_OPTIONS => out.text(build.options),
        CL_PROGRAM_BUILD_LOG => out.text(&*build.log),
        CL_PROGRAM_BINARY_TYPE => out.value(
            build
                .binary
                .map_or(CL_PROGRAM_BINARY_TYPE_NONE, |binary| binary.kind as _),
        ),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let size = build
                .executable
                .and_then(|built| built.interface.global_variables);
            out.value(size.unwrap_or(0) as usize)
        }
        _ => unknown_query(name),
    }
}
