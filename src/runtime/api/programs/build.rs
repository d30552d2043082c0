//! Building, compiling and linking. Each has finished when it returns, and has called back unless
//! it was called from a callback.

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use super::{c_string, counted, positions};
use crate::callbacks;
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail, barrier, ensure};
use crate::compiler::Header;
use crate::compiler::binary::{Binary, BinaryType};
use crate::compiler::options::{self, Options, Step};
use crate::runtime;
use crate::runtime::api::arguments::{filled_list, give};
use crate::runtime::objects::programs::{
    self, Build, BuildOutput, Failure, Program, ProgramSource,
};
use crate::runtime::objects::{Context, Device, Object, Platform, Ref};

/// The arguments that the three calls have in common.
struct Request<'a> {
    step: Step,
    /// Where the chosen devices are among those of the program or context, each once.
    indices: Vec<usize>,
    options: &'a [u8],
    notify: ObjectCallback,
    user_data: *mut c_void,
}

impl Request<'_> {
    unsafe fn new(
        step: Step,
        among: &[Ref<Device>],
        (count, devices): (cl_uint, *const cl_device_id),
        options: *const c_char,
        (notify, user_data): (ObjectCallback, *mut c_void),
    ) -> Result<Self> {
        ensure!(
            notify.is_some() || user_data.is_null(),
            CL_INVALID_VALUE,
            "there is user data but no callback"
        );
        let listed = positions(count, devices, among)?;
        let options = c_string(options);
        let indices = (0..among.len()).filter(|index| listed.is_empty() || listed.contains(index));
        Ok(Self {
            step,
            indices: indices.collect(),
            options: options.unwrap_or_default(),
            notify,
            user_data,
        })
    }

    /// The step's codes for bad options and for a bad program.
    fn codes(&self) -> (cl_int, cl_int) {
        match self.step {
            Step::Build => (CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE),
            Step::Compile => (CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE),
            Step::Link => (CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE),
        }
    }

    fn parse(&self) -> Result<Options> {
        options::parse(self.options, self.step).map_err(|why| Error::new(self.codes().0, why))
    }

    /// Bad options fail each device's build, so that the build log gives their fault too.
    fn run(
        &self,
        program: &Object<Program>,
        make: impl Fn(usize, &Options, &mut String) -> Result<BuildOutput, Failure>,
    ) -> Result<()> {
        // The callback may release the application's last reference.
        let program = program.share();
        let options = self.parse();
        let outcome = program.make(&self.indices, self.options, |index, log| {
            make(
                index,
                options
                    .as_ref()
                    .map_err(|error| Failure::Other(error.clone()))?,
                log,
            )
        })?;
        let outcome = outcome.map_err(|failure| failure.into_error(self.codes().1));
        let Some(notify) = self.notify else {
            return outcome;
        };
        // A failure is reported now, because the handle may be gone once the callback has run.
        let name = self.entry_point();
        let outcome =
            barrier::reporting(name, |message| program.context.notify(message), || outcome);
        let user_data = self.user_data as usize;
        // SAFETY: the application gave `new` this callback to be called so.
        let call = move || unsafe { notify(program.handle(), user_data as _) };
        callbacks::run_unless_on_our_thread(call);
        outcome.map_err(|code| Error::from_driver(code, name))
    }

    fn entry_point(&self) -> &'static str {
        match self.step {
            Step::Build => "clBuildProgram",
            Step::Compile => "clCompileProgram",
            Step::Link => "clLinkProgram",
        }
    }
}

pub unsafe fn build_program(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    let program = Object::<Program>::get(program)?;
    let devices = (num_devices, device_list);
    let request = Request::new(
        Step::Build,
        &program.devices,
        devices,
        options,
        (notify, user_data),
    )?;
    ensure!(
        !matches!(program.origin, ProgramSource::Link),
        CL_INVALID_OPERATION,
        "a program that clLinkProgram made cannot be built"
    );
    request.run(program, |index, options, log| {
        let object = programs::compile(program, index, options, &[], log)?;
        programs::to_executable(&program.devices[index], object, log)
    })
}

/// The specification wants a program built before it gives kernels, even one made from executable
/// binaries. Some drivers do not insist, and there are applications that count on it.
pub(super) unsafe fn build_if_only_loaded(program: &Object<Program>) -> Result<()> {
    let is_only_loaded = |build: &Build| {
        let kind = build.binary.as_ref().map(|binary| binary.kind);
        build.status == CL_BUILD_NONE && kind == Some(BinaryType::Executable)
    };
    let _one_at_a_time = program.implied_build.lock();
    if !program.builds().iter().all(is_only_loaded) {
        return Ok(());
    }
    build_program(program.handle(), 0, null(), null(), None, null_mut())
        .map_err(|error| error.with_code(CL_INVALID_PROGRAM_EXECUTABLE))
}

pub unsafe fn compile_program(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_headers: cl_uint,
    input_headers: *const cl_program,
    header_include_names: *mut *const c_char,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    let program = Object::<Program>::get(program)?;
    let devices = (num_devices, device_list);
    let request = Request::new(
        Step::Compile,
        &program.devices,
        devices,
        options,
        (notify, user_data),
    )?;
    let headers = headers(num_input_headers, input_headers, header_include_names)?;
    ensure!(
        matches!(
            program.origin,
            ProgramSource::Source(_) | ProgramSource::Il { .. }
        ),
        CL_INVALID_OPERATION,
        "the program has neither source nor IL to compile"
    );
    request.run(program, |index, options, log| {
        programs::compile(program, index, options, &headers, log).map(BuildOutput::Unlinked)
    })
}

unsafe fn headers<'a>(
    count: cl_uint,
    programs: *const cl_program,
    names: *const *const c_char,
) -> Result<Vec<Header<'a>>> {
    let programs = counted(count, programs, "headers")?;
    let names = counted(count, names, "header names")?;
    let header = |(&program, &name)| {
        let program = Object::<Program>::get(program)?;
        let name = c_string(name);
        match (&program.origin, name) {
            (ProgramSource::Source(text), Some(name)) => Ok(Header {
                name: Path::new(OsStr::from_bytes(name)),
                text,
            }),
            (_, None) => bail!(CL_INVALID_VALUE, "the name of a header is null"),
            _ => bail!(CL_INVALID_OPERATION, "a header is a program without source"),
        }
    };
    programs.iter().zip(names).map(header).collect()
}

/// The only call that gives a handle together with an error: the program of a failed link has its
/// log. So it stands behind a barrier of its own, and writes `code` itself.
pub unsafe fn link_program(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_programs: cl_uint,
    input_programs: *const cl_program,
    notify: ObjectCallback,
    user_data: *mut c_void,
    code: *mut cl_int,
) -> Result<cl_program> {
    let mut program = null_mut();
    let report = |message: &str| runtime::notify(context, message);
    let outcome = barrier::reporting("clLinkProgram", report, || {
        let context = Object::<Context>::get(context)?;
        let devices = (num_devices, device_list);
        let request = Request::new(
            Step::Link,
            &context.devices,
            devices,
            options,
            (notify, user_data),
        )?;
        link(
            context,
            request,
            &link_inputs(context, num_input_programs, input_programs)?,
            &mut program,
        )
    });
    give(code, outcome.err().unwrap_or(CL_SUCCESS));
    Ok(program)
}

/// Sets `handle` once the link has begun.
fn link(
    context: &Object<Context>,
    mut request: Request,
    inputs: &[&Object<Program>],
    handle: &mut cl_program,
) -> Result<()> {
    request.parse()?;
    let devices: Vec<_> = request
        .indices
        .iter()
        .map(|&at| context.devices[at].clone())
        .collect();
    let binaries = devices
        .iter()
        .map(|device| linkable(inputs, device))
        .collect::<Result<Vec<_>>>()?;
    request.indices = (0..devices.len())
        .filter(|&index| !binaries[index].is_empty())
        .collect();
    ensure!(
        !request.indices.is_empty(),
        CL_INVALID_OPERATION,
        "the programs have not been compiled"
    );

    let program = Program::new(context, devices, ProgramSource::Link);
    *handle = program.hand_out();
    request.run(&program, |index, options, log| {
        programs::link(&program.devices[index], &binaries[index], options, log)
    })
}

unsafe fn link_inputs<'a>(
    context: &Object<Context>,
    count: cl_uint,
    programs: *const cl_program,
) -> Result<Vec<&'a Object<Program>>> {
    let programs = filled_list(count, programs, "programs")?;
    let input = |&handle| {
        let program = Object::<Program>::get(handle)?;
        let same = context.check_same(&program.context, "a program to link");
        same.map(|()| program)
            .map_err(|error| error.with_code(CL_INVALID_PROGRAM))
    };
    programs.iter().map(input).collect()
}

/// The inputs' objects and libraries for `device`: one from each, or none at all.
fn linkable(inputs: &[&Object<Program>], device: &Object<Device>) -> Result<Vec<Arc<Binary>>> {
    let binary = |program: &&Object<Program>| {
        let build = program.builds().swap_remove(program.index_of(device).ok()?);
        build
            .binary
            .filter(|binary| binary.kind != BinaryType::Executable)
    };
    let binaries: Vec<_> = inputs.iter().filter_map(binary).collect();
    ensure!(
        binaries.is_empty() || binaries.len() == inputs.len(),
        CL_INVALID_OPERATION,
        "only {} of the {} programs are compiled objects or libraries for a device",
        binaries.len(),
        inputs.len()
    );
    Ok(binaries)
}

/// The compiler is another process, so there is nothing to unload.
pub unsafe fn unload_compiler() -> Result<()> {
    Ok(())
}

pub unsafe fn unload_platform_compiler(platform: cl_platform_id) -> Result<()> {
    Object::<Platform>::get(platform).map(drop)
}
