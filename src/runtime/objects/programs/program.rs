//! Programs, and the state of their build on each device.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::build::{BuildOutput, Failure};
use super::executable::Executable;
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail, ensure};
use crate::compiler::binary::Binary;
use crate::compiler::il::{self, Signature};
use crate::lock::Mutex;
use crate::runtime::objects::{Context, Device, HandleType, Object, Ref};

/// What a program was made from. Each is our own copy.
pub enum ProgramSource {
    Source(Vec<u8>),
    Il {
        code: Arc<[u8]>,
        /// The size of each specialisation constant, by its id.
        constants: BTreeMap<u32, usize>,
    },
    /// One for each of the program's devices.
    Binaries(Vec<Arc<Binary>>),
    Link,
}

/// The outcome of the last build, compilation or link on one device.
#[derive(Clone)]
pub struct Build {
    pub status: cl_build_status,
    pub options: Arc<[u8]>,
    pub log: Arc<str>,
    pub binary: Option<Arc<Binary>>,
    pub executable: Option<Arc<Executable>>,
}

pub struct Program {
    state: Mutex<State>,
    /// Held during the build that making a kernel of a loaded binary implies.
    pub implied_build: Mutex<()>,
    pub origin: ProgramSource,
    pub devices: Vec<Ref<Device>>,
    pub context: Ref<Context>,
}

struct State {
    /// One for each of the program's devices.
    builds: Vec<Build>,
    constants: BTreeMap<u32, u64>,
    /// While it has kernels, a program cannot be built again.
    kernels: usize,
}

impl HandleType for Program {
    const NAME: &'static str = "program";
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Build {
    fn new(status: cl_build_status, options: &[u8]) -> Self {
        Self {
            status,
            options: options.into(),
            log: "".into(),
            binary: None,
            executable: None,
        }
    }
}

impl Program {
    pub fn new(
        context: &Object<Context>,
        devices: Vec<Ref<Device>>,
        origin: ProgramSource,
    ) -> Ref<Self> {
        let build = |index: usize| Build {
            binary: match &origin {
                ProgramSource::Binaries(binaries) => Some(binaries[index].clone()),
                _ => None,
            },
            ..Build::new(CL_BUILD_NONE, b"")
        };
        let state = State {
            builds: (0..devices.len()).map(build).collect(),
            constants: BTreeMap::new(),
            kernels: 0,
        };
        Object::new(Self {
            state: Mutex::new(state),
            implied_build: Mutex::default(),
            origin,
            devices,
            context: context.share(),
        })
    }

    /// Where `device` is in `devices`.
    pub fn index_of(&self, device: &Object<Device>) -> Result<usize> {
        let index = self.devices.iter().position(|ours| ours.is(device));
        index.ok_or_else(|| Error::new(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    /// One for each of `devices`.
    pub fn builds(&self) -> Vec<Build> {
        self.state.lock().builds.clone()
    }

    pub fn set_constant(&self, id: u32, value: Result<&[u8]>) -> Result<()> {
        let ProgramSource::Il { constants, .. } = &self.origin else {
            bail!(
                CL_INVALID_PROGRAM,
                "only a program made from SPIR-V has specialisation constants"
            );
        };
        let Some(&size) = constants.get(&id) else {
            bail!(
                CL_INVALID_SPEC_ID,
                "the module has no specialisation constant {id}"
            );
        };
        let value = value?;
        let given = value.len();
        ensure!(
            given == size,
            CL_INVALID_VALUE,
            "the constant {id} has {size} bytes, not {given}"
        );
        let mut bits = [0; 8];
        bits[..size].copy_from_slice(value);
        self.state
            .lock()
            .constants
            .insert(id, u64::from_le_bytes(bits));
        Ok(())
    }

    /// `code` with the constants that have been set so far.
    pub(super) fn specialised(&self, code: &Arc<[u8]>) -> Result<Arc<[u8]>, String> {
        let constants = self.state.lock().constants.clone();
        if constants.is_empty() {
            return Ok(code.clone());
        }
        il::specialise(code, &constants).map(Arc::from)
    }

    /// Runs `make` for the devices at `indices`, with no lock held, keeping each outcome. The outer
    /// error says that nothing could begin; the inner one is the first failure.
    pub fn make(
        &self,
        indices: &[usize],
        options: &[u8],
        make: impl Fn(usize, &mut String) -> Result<BuildOutput, Failure>,
    ) -> Result<Result<(), Failure>> {
        self.begin(indices, options)?;
        let mut outcome = Ok(());
        for &index in indices {
            let mut log = String::new();
            // Not even a panic may leave the build in progress for ever.
            let made = crate::cl::barrier::contain(|| Ok(make(index, &mut log)));
            let mut build = Build::new(CL_BUILD_SUCCESS, options);
            match made.unwrap_or_else(|error| Err(Failure::Other(error))) {
                Ok(BuildOutput::Unlinked(binary)) => build.binary = Some(Arc::new(binary)),
                Ok(BuildOutput::Executable(executable)) => {
                    build.binary = Some(executable.binary.clone());
                    build.executable = Some(Arc::new(executable));
                }
                Err(failure) => {
                    build.status = CL_BUILD_ERROR;
                    log += &failure.log();
                    outcome = outcome.and(Err(failure));
                }
            }
            build.log = log.into();
            self.state.lock().builds[index] = build;
        }
        Ok(outcome)
    }

    fn begin(&self, indices: &[usize], options: &[u8]) -> Result<()> {
        let mut state = self.state.lock();
        let kernels = state.kernels;
        ensure!(
            kernels == 0,
            CL_INVALID_OPERATION,
            "the program still has {kernels} kernel(s)"
        );
        let is_busy = |&index: &usize| state.builds[index].status == CL_BUILD_IN_PROGRESS;
        ensure!(
            !indices.iter().any(is_busy),
            CL_INVALID_OPERATION,
            "the program is being built"
        );
        for &index in indices {
            state.builds[index] = Build::new(CL_BUILD_IN_PROGRESS, options);
        }
        Ok(())
    }

    /// The kernels of the first device that the program is built for.
    pub fn signatures(&self) -> Result<Vec<Arc<Signature>>> {
        let executable = self.builds().into_iter().find_map(|build| build.executable);
        Ok(executable.ok_or_else(not_built)?.interface.kernels.clone())
    }
}

fn not_built() -> Error {
    Error::new(
        CL_INVALID_PROGRAM_EXECUTABLE,
        "the program has not been built for any device",
    )
}

/// A kernel's hold on its program, which keeps the program's executables as they are.
pub struct Attachment(Ref<Program>);

impl Attachment {
    /// With the executable of each of the program's devices. At least one has one.
    pub(super) fn new(program: &Object<Program>) -> Result<(Self, Vec<Option<Arc<Executable>>>)> {
        let mut state = program.state.lock();
        let executables: Vec<_> = state.builds.iter().map(|b| b.executable.clone()).collect();
        if executables.iter().all(Option::is_none) {
            return Err(not_built());
        }
        state.kernels += 1;
        Ok((Self(program.share()), executables))
    }
}

impl std::ops::Deref for Attachment {
    type Target = Object<Program>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.state.lock().kernels -= 1;
    }
}
