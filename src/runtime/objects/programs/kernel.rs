//! Kernels.

use std::sync::Arc;

use super::argument::{Setting, Value};
use super::executable::Executable;
use super::indirect::IndirectAccess;
use super::instance::Instance;
use super::launch::{KernelLaunch, Memories};
use super::program::{Attachment, Program};
use super::range::Range;
use super::variant::{LARGEST_SMALL_BUFFER, Variant};
use super::{atomics, images};
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail, ensure};
use crate::compiler::il::{Argument, ArgumentKind, DepthFormat, Signature};
use crate::lock::Mutex;
use crate::runtime::objects::{Device, HandleType, Object, Ref, Work};

pub struct Kernel {
    state: Mutex<State>,
    /// One for each of the program's devices; `None` where the program is not built.
    instances: Vec<Option<Arc<Instance>>>,
    pub signature: Arc<Signature>,
    pub program: Attachment,
}

struct State {
    /// Shared with the launches that were enqueued with them, and copied before a change.
    settings: Arc<[Option<Setting>]>,
    last_stamp: u64,
    indirect: IndirectAccess,
    /// The instances of rebuilt programs.
    variants: Vec<Arc<Instance>>,
}

impl HandleType for Kernel {
    const NAME: &'static str = "kernel";
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn new(program: &Object<Program>, name: &str) -> Result<Ref<Self>> {
        let (program, executables) = Attachment::new(program)?;
        let signature = common_signature(&executables, name)?;
        let instance = |executable: &Option<Arc<Executable>>| {
            executable
                .as_ref()
                .and_then(|built| Some(Instance::new(built, built.base, find(built, name)?)))
                .transpose()
        };
        Ok(Object::new(Self {
            state: Mutex::new(State {
                settings: vec![None; signature.arguments.len()].into(),
                last_stamp: 0,
                indirect: IndirectAccess::default(),
                variants: Vec::new(),
            }),
            instances: executables.iter().map(instance).collect::<Result<_>>()?,
            signature,
            program,
        }))
    }

    /// Whether every device that the program is built for has the same kernel of this name.
    pub fn is_common(program: &Program, name: &str) -> bool {
        let executables: Vec<_> = program
            .builds()
            .into_iter()
            .map(|build| build.executable)
            .collect();
        common_signature(&executables, name).is_ok()
    }

    /// Another kernel, with this one's arguments as they are now.
    pub fn duplicate(&self) -> Result<Ref<Self>> {
        let copy = Self::new(&self.program, &self.signature.name)?;
        let state = self.state.lock();
        *copy.state.lock() = State {
            settings: state.settings.clone(),
            indirect: state.indirect.clone(),
            variants: Vec::new(),
            ..*state
        };
        Ok(copy)
    }

    pub fn on(&self, device: &Object<Device>) -> Result<&Arc<Instance>> {
        let index = self.program.devices.iter().position(|ours| ours.is(device));
        index
            .and_then(|index| self.instances[index].as_ref())
            .ok_or_else(|| {
                Error::new(
                    CL_INVALID_PROGRAM_EXECUTABLE,
                    "the program is not built for this device",
                )
            })
    }

    pub fn argument(&self, index: cl_uint) -> Result<&Argument> {
        let Signature {
            name, arguments, ..
        } = &*self.signature;
        arguments.get(index as usize).ok_or_else(|| {
            let count = arguments.len();
            let message =
                format!("the kernel {name} has {count} arguments, so none at index {index}");
            Error::new(CL_INVALID_ARG_INDEX, message)
        })
    }

    /// Puts the argument's place and declaration before a message about it.
    #[cold]
    pub fn blame(&self, index: usize, error: &Error) -> Error {
        let argument = &self.signature.arguments[index];
        let declared = match (&argument.type_name, &argument.name) {
            (Some(of_type), Some(name)) => format!(" ({of_type} {name})"),
            _ => String::new(),
        };
        let kernel = &self.signature.name;
        Error::new(
            error.code(),
            format!("argument {index}{declared} of {kernel}: {error}"),
        )
    }

    /// `value` must suit the argument at `index`.
    pub fn set(&self, index: usize, value: Value) {
        let mut state = self.state.lock();
        if state.settings[index]
            .as_ref()
            .is_none_or(|setting| setting.value != value)
        {
            state.last_stamp += 1;
            let stamp = state.last_stamp;
            Arc::make_mut(&mut state.settings)[index] = Some(Setting { value, stamp });
        }
    }

    pub fn change_indirect_access(&self, change: impl FnOnce(&mut IndirectAccess)) {
        change(&mut self.state.lock().indirect);
    }

    /// What a work-group takes with the arguments as they are now.
    pub fn local_memory(&self, instance: &Instance) -> u64 {
        self.local_memory_with(instance, &self.state.lock().settings)
    }

    fn local_memory_with(&self, instance: &Instance, settings: &[Option<Setting>]) -> u64 {
        let mut total = instance.local_memory;
        for (argument, setting) in self.signature.arguments.iter().zip(settings) {
            if let ArgumentKind::Local { alignment } = argument.kind
                && let Some(Setting {
                    value: Value::Local(size),
                    ..
                }) = setting
            {
                let start = total
                    .checked_next_multiple_of(alignment)
                    .unwrap_or(u64::MAX);
                total = start.saturating_add(*size as u64);
            }
        }
        total
    }

    /// The work-group size that the kernel would see in a launch of a range which is not empty.
    pub fn suggest_group(&self, device: &Ref<Device>, range: &Range) -> Result<[usize; 3]> {
        let instance = self.on(device)?;
        let settings = self.state.lock().settings.clone();
        Memories::bind(self, &settings, device)?;
        let size = instance.suggested_grid(range)?.group_size;
        Ok(size.map(|length| length as usize))
    }

    /// A launch with the arguments, and the storage behind them, as they are now.
    pub fn launch(&self, device: &Ref<Device>, range: &Range) -> Result<Work> {
        let base = self.on(device)?;
        let (settings, reach) = {
            let state = self.state.lock();
            (
                state.settings.clone(),
                state.indirect.resolve(&self.program.context),
            )
        };
        let memories = Memories::bind(self, &settings, device)?;
        if range.is_empty() {
            return Ok(Work::Nothing);
        }
        // Before any rebuild, so that a mistake is refused at once.
        let mut grid = base.grid(range)?;
        if base.effects.has_atomics && !device.ze.properties.has_host_atomics {
            atomics::check(self, base, &settings, &reach)?;
        }
        let variant = Variant {
            large_buffers: base.variant.large_buffers || memories.largest() > LARGEST_SMALL_BUFFER,
            geometry: base.variant.geometry || grid.needs_geometry(base.effects),
            any_group_size: base.limits.required.is_some() && !grid.is_uniform(),
            depth_format: if base.effects.reads_depth_format {
                images::depth_format(&settings)?
            } else {
                DepthFormat::default()
            },
            array_samples: if base.effects.counts_array_samples {
                images::array_samples(&settings)?
            } else {
                None
            },
        };
        let mut instance = base.clone();
        if variant != base.variant {
            instance = self.variant(base, variant)?;
            grid = instance.grid(range)?;
        }
        let needed = self.local_memory_with(&instance, &settings);
        let limit = device.ze.properties.compute.maxSharedLocalMemory;
        ensure!(
            needed <= limit.into(),
            CL_OUT_OF_RESOURCES,
            "the kernel {} needs {needed} bytes of local memory, and the device has {limit}",
            self.signature.name
        );
        let device = device.clone();
        let launch = KernelLaunch {
            instance,
            device,
            grid,
            settings,
            memories,
            reach,
        };
        Ok(Work::Launch(Arc::new(launch)))
    }

    fn variant(&self, base: &Instance, variant: Variant) -> Result<Arc<Instance>> {
        let executable = &base.executable;
        let mut state = self.state.lock();
        let suits = |instance: &&Arc<Instance>| {
            instance.variant == variant && Arc::ptr_eq(&instance.executable, executable)
        };
        if let Some(instance) = state.variants.iter().find(suits) {
            return Ok(instance.clone());
        }
        let instance = Instance::new(executable, variant, &base.signature)?;
        state.variants.push(instance.clone());
        Ok(instance)
    }
}

fn find<'a>(executable: &'a Executable, name: &str) -> Option<&'a Arc<Signature>> {
    let kernels = &executable.interface.kernels;
    kernels.iter().find(|kernel| kernel.name == name)
}

/// Macros can make a kernel differ between devices, and then one set of arguments cannot serve.
fn common_signature(executables: &[Option<Arc<Executable>>], name: &str) -> Result<Arc<Signature>> {
    let found: Vec<_> = (executables.iter().flatten())
        .map(|built| find(built, name))
        .collect();
    let Some(&first) = found.iter().flatten().next() else {
        bail!(
            CL_INVALID_KERNEL_NAME,
            "the program has no kernel named \"{name:.200}\""
        );
    };
    let kinds = |of: &Signature| of.arguments.iter().map(|a| a.kind).collect::<Vec<_>>();
    let agrees = |other: &Arc<Signature>| {
        kinds(other) == kinds(first) && other.required_size == first.required_size
    };
    ensure!(
        found.iter().all(|other| other.is_some_and(agrees)),
        CL_INVALID_KERNEL_DEFINITION,
        "the kernel {name} is not the same on every device that the program is built for"
    );
    Ok(first.clone())
}
