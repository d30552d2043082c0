//! The steps of a build on one device: compile, link, and make native code.

use std::sync::Arc;

use super::executable::{self, Executable};
use super::program::{Program, ProgramSource};
use crate::cl::sys::*;
use crate::cl::{self, Error};
use crate::compiler::binary::{Binary, BinaryType};
use crate::compiler::options::{Options, ROUNDED_DIVISION};
use crate::compiler::{self, Header, Unit, il};
use crate::runtime::objects::Device;

pub enum BuildOutput {
    /// A compiled object or a library.
    Unlinked(Binary),
    Executable(Executable),
}

#[derive(Debug)]
pub enum Failure {
    /// The program is at fault, as this part of its log says.
    Rejected(String),
    Other(Error),
}

impl Failure {
    /// For a fault that we found in the program ourselves.
    pub(super) fn rejected(why: String) -> Self {
        Self::Rejected(format!("error: {why}\n"))
    }

    pub(super) fn log(&self) -> String {
        match self {
            Self::Rejected(log) => log.clone(),
            Self::Other(error) => format!("error: {error}\n"),
        }
    }

    /// `rejected` is the code that the entry point has for a program at fault.
    pub fn into_error(self, rejected: cl_int) -> Error {
        match self {
            Self::Other(error) => error,
            Self::Rejected(log) => {
                let first = log.lines().find(|line| line.contains("error"));
                let first = first.unwrap_or(log.trim());
                Error::new(rejected, format!("the build log says: {first:.500}"))
            }
        }
    }
}

impl From<compiler::Failure> for Failure {
    fn from(failure: compiler::Failure) -> Self {
        match failure {
            compiler::Failure::Rejected(log) => Self::Rejected(log),
            compiler::Failure::Host(why) => Self::Other(Error::new(CL_OUT_OF_HOST_MEMORY, why)),
            compiler::Failure::Unavailable(why) => {
                Self::Other(Error::new(CL_COMPILER_NOT_AVAILABLE, why))
            }
        }
    }
}

/// The program as an object for its device at `index`. One given as a binary stays as it is.
pub fn compile(
    program: &Program,
    index: usize,
    options: &Options,
    headers: &[Header],
    log: &mut String,
) -> Result<Binary, Failure> {
    let size = match &program.origin {
        ProgramSource::Source(source) => source.len(),
        ProgramSource::Il { code, .. } => code.len(),
        ProgramSource::Binaries(binaries) => binaries[index].size(),
        ProgramSource::Link => 0,
    };
    super::check_room(size).map_err(Failure::Other)?;
    if options.back_end.contains(ROUNDED_DIVISION) && !program.devices[index].rounds_division() {
        *log += &format!(
            "warning: {ROUNDED_DIVISION} goes to the driver, but the device does not promise it \
             (CL_DEVICE_SINGLE_FP_CONFIG)\n"
        );
    }
    let module = match &program.origin {
        ProgramSource::Source(source) => {
            let macros = &macros(&program.devices[index]);
            let compiled = compiler::compile(&Unit {
                source,
                headers,
                options,
                macros,
                device_is_3_1: program.devices[index].is_3_1(),
            })?;
            *log += &compiled.log;
            compiled.code.into()
        }
        ProgramSource::Il { code, .. } => {
            check_given_version(code, &program.devices[index]).map_err(Failure::rejected)?;
            program.specialised(code).map_err(Failure::rejected)?
        }
        ProgramSource::Binaries(binaries) => {
            let mut binary = Binary::clone(&binaries[index]);
            binary.flags.extend(options.back_end.iter().cloned());
            binary.allows_non_uniform_groups &= !options.requires_uniform_groups();
            return Ok(binary);
        }
        ProgramSource::Link => return Err(Failure::rejected("the program has no source".into())),
    };
    let is_il = matches!(program.origin, ProgramSource::Il { .. });
    Ok(Binary {
        kind: BinaryType::Object,
        modules: vec![module],
        flags: options.back_end.clone(),
        allows_non_uniform_groups: (is_il || options.language_has_non_uniform_groups())
            && !options.requires_uniform_groups(),
        native: None,
    })
}

/// The application's own SPIR-V is held to the device's versions, since another compiler may use
/// anything of a newer one. It may be newer for the same reasons as what `ocloc` writes.
fn check_given_version(code: &[u8], device: &Device) -> Result<(), String> {
    if il::has_reason_for_version(code) {
        return Ok(());
    }
    executable::check_version(il::scan(code)?.minor_version, 0, device.ze)
}

/// Every extension and feature that the application sees the device advertise.
fn macros(device: &Device) -> Vec<&'static str> {
    let own = [device.extensions(), device.features()].concat();
    let has_depth_images = own.iter().any(|(name, _)| *name == "cl_khr_depth_images");
    let sharing = cl::extensions::sharing(device.has_images(), has_depth_images);
    own.into_iter()
        .map(|(name, _)| name)
        .chain(sharing)
        .chain(has_depth_images.then_some(cl::extensions::GL_MSAA_SHARING))
        .collect()
}

pub fn link(
    device: &Device,
    inputs: &[Arc<Binary>],
    options: &Options,
    log: &mut String,
) -> Result<BuildOutput, Failure> {
    // The driver has one set of flags for the whole program. One that relaxes arithmetic must not
    // reach an object that was compiled without it; any other holds for all if it holds for one.
    let holds = |flag: &&String| {
        !compiler::options::relaxes(flag) || inputs.iter().all(|input| input.flags.contains(*flag))
    };
    let inherited = inputs.iter().flat_map(|input| &input.flags).filter(holds);
    let library = Binary {
        kind: BinaryType::Library,
        modules: inputs
            .iter()
            .flat_map(|input| input.modules.clone())
            .collect(),
        flags: inherited.chain(&options.back_end).cloned().collect(),
        allows_non_uniform_groups: inputs.iter().all(|input| input.allows_non_uniform_groups)
            && !options.requires_uniform_groups(),
        native: None,
    };
    if options.create_library {
        executable::interface(&library).map_err(Failure::rejected)?;
        return Ok(BuildOutput::Unlinked(library));
    }
    to_executable(device, library, log)
}

pub fn to_executable(
    device: &Device,
    binary: Binary,
    log: &mut String,
) -> Result<BuildOutput, Failure> {
    Executable::new(device.ze, binary, log).map(BuildOutput::Executable)
}
