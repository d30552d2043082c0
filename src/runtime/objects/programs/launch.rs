//! One launch of a kernel. It holds all that it needs, since it may be appended much later.

use std::sync::Arc;

use smallvec::SmallVec;

use super::argument::{Setting, Value};
use super::indirect::Reach;
use super::instance::{DriverKernel, Instance};
use super::kernel::Kernel;
use super::range::{Grid, Part};
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail};
use crate::compiler::il::{Access, Argument, ArgumentKind};
use crate::runtime::objects::{BoundMemory, Context, Device, Launch, Ref};
use crate::ze::{self, sys::ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST};

pub(super) struct KernelLaunch {
    pub instance: Arc<Instance>,
    pub device: Ref<Device>,
    pub grid: Grid,
    /// None is missing.
    pub settings: Arc<[Option<Setting>]>,
    pub memories: Memories,
    pub reach: Reach,
}

/// The storage behind a launch's arguments.
#[derive(Default)]
pub(super) struct Memories {
    /// One for each argument that is a memory object, in order.
    bindings: SmallVec<[BoundMemory; 4]>,
    /// The SVM and USM that arguments point into.
    allocations: Vec<Arc<ze::Memory>>,
    has_svm: bool,
}

impl Memories {
    pub fn bind(
        kernel: &Kernel,
        settings: &[Option<Setting>],
        device: &Ref<Device>,
    ) -> Result<Self> {
        let mut memories = Self::default();
        for (index, (argument, setting)) in
            kernel.signature.arguments.iter().zip(settings).enumerate()
        {
            let value = setting.as_ref().map(|setting| &setting.value);
            memories
                .add(argument, value, &kernel.program.context, device)
                .map_err(|error| kernel.blame(index, &error))?;
        }
        Ok(memories)
    }

    fn add(
        &mut self,
        argument: &Argument,
        value: Option<&Value>,
        context: &Context,
        device: &Ref<Device>,
    ) -> Result<()> {
        let gone = || Error::new(CL_INVALID_KERNEL_ARGS, "its memory has been released");
        match value {
            None => bail!(CL_INVALID_KERNEL_ARGS, "it has not been set"),
            Some(Value::Memory(memory)) => {
                // A kernel may cast `const` away, so only these two are sure to be left unwritten.
                let may_write = !matches!(
                    argument.kind,
                    ArgumentKind::Constant
                        | ArgumentKind::Image {
                            access: Access::Read,
                            ..
                        }
                );
                self.bindings
                    .push(memory.upgrade().ok_or_else(gone)?.bind(device, may_write)?);
            }
            Some(Value::Svm(address)) => {
                (self.allocations).push(context.svm.find(*address).ok_or_else(gone)?);
                self.has_svm = true;
            }
            Some(Value::Usm(address)) => match context.svm.find(*address) {
                Some(memory) => self.allocations.push(memory),
                None if device.ze.quirks.refuses_unknown_pointers => return Err(gone()),
                None => {}
            },
            Some(_) => {}
        }
        Ok(())
    }

    /// The size of the largest allocation.
    pub fn largest(&self) -> u64 {
        let objects = self.bindings.iter().map(BoundMemory::allocation_size);
        let sizes = objects.chain(self.allocations.iter().map(|memory| memory.size()));
        sizes.max().unwrap_or(0) as u64
    }
}

impl KernelLaunch {
    /// Tells the driver's kernel whatever differs from the launch before.
    fn prepare(&self, driver: &mut DriverKernel) -> Result<()> {
        let DriverKernel {
            kernel,
            arguments,
            indirect_access,
            ..
        } = driver;
        let mut bindings = self.memories.bindings.iter();
        for (index, (setting, sent)) in self.settings.iter().flatten().zip(arguments).enumerate() {
            let value = &setting.value;
            let binding = matches!(value, Value::Memory(_))
                .then(|| bindings.next())
                .flatten();
            // An address in shared memory may belong to a new allocation by now.
            if matches!(value, Value::Svm(_) | Value::Usm(_)) {
                *sent = None;
            }
            let wanted = (setting.stamp, binding.map(BoundMemory::identity));
            update(sent, wanted, || {
                self.send(kernel, index as u32, value, binding)
            })?;
        }
        // The driver cannot be told to take a flag back.
        let mut flags = *indirect_access | self.reach.flags;
        // SVM may hold pointers to more of it, all of which must then be resident.
        if self.memories.has_svm {
            flags |= ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
        }
        if flags != *indirect_access {
            kernel.set_indirect_access(flags)?;
            *indirect_access = flags;
        }
        Ok(())
    }

    fn prepare_part(&self, driver: &mut DriverKernel, part: &Part) -> Result<()> {
        let kernel = &mut driver.kernel;
        update(&mut driver.group_size, part.group_size, || {
            Ok(kernel.set_group_size(part.group_size)?)
        })?;
        if self.instance.takes_geometry {
            let (index, geometry) = (self.settings.len() as u32, self.grid.geometry(part));
            // SAFETY: the kernel's last argument is of this type.
            return Ok(unsafe { kernel.set_argument(index, &geometry.argument()) }?);
        }
        let offset = self.grid.low_offset(part);
        update(&mut driver.offset, offset, || {
            Ok(kernel.set_global_offset(offset)?)
        })
    }

    fn send(
        &self,
        kernel: &mut ze::Kernel,
        index: u32,
        value: &Value,
        binding: Option<&BoundMemory>,
    ) -> Result<()> {
        // SAFETY: each value was checked against the kernel's declaration when it was set.
        let sent = unsafe {
            match (value, binding) {
                (_, Some(binding)) => kernel.set_argument(index, &binding.argument()),
                (Value::Bytes(bytes), _) => kernel.set_argument(index, &bytes[..]),
                (Value::Svm(address) | Value::Usm(address), _) => {
                    kernel.set_argument(index, address)
                }
                (Value::Sampler(sampler), _) => {
                    kernel.set_argument(index, &sampler.on(&self.device)?.raw())
                }
                (Value::Local(size), _) => kernel.set_unbacked_argument(index, *size),
                (Value::Null | Value::Memory(_), None) => {
                    kernel.set_unbacked_argument(index, size_of::<usize>())
                }
            }
        };
        Ok(sent?)
    }
}

/// Calls `send` unless the driver is known to have `wanted` already.
fn update<T: PartialEq>(
    known: &mut Option<T>,
    wanted: T,
    send: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if known.as_ref() != Some(&wanted) {
        // A call that fails may have changed something.
        *known = None;
        send()?;
        *known = Some(wanted);
    }
    Ok(())
}

impl Launch for KernelLaunch {
    unsafe fn append(&self, stream: &mut ze::Stream, signal: Option<&ze::Event>) -> Result<()> {
        let mut driver = self.instance.driver.lock();
        self.prepare(&mut driver)?;
        let mut parts = self.grid.parts().peekable();
        while let Some(part) = parts.next() {
            self.prepare_part(&mut driver, &part)?;
            // The stream runs its commands in order.
            let signal = signal.filter(|_| parts.peek().is_none());
            // SAFETY: the queue keeps this launch, and so its kernel and memory, until it has run.
            unsafe { stream.launch(&driver.kernel, part.groups, signal) }?;
        }
        Ok(())
    }

    fn bindings(&self) -> &[BoundMemory] {
        &self.memories.bindings
    }

    fn prints(&self) -> bool {
        self.instance.effects.prints
    }
}
