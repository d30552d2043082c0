//! Keeps atomic operations out of host memory, on a device that cannot do them there.

use super::argument::{Setting, Value};
use super::indirect::Reach;
use super::instance::Instance;
use super::kernel::Kernel;
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::compiler::il::ArgumentKind;
use crate::runtime::objects::memory::Place;

const REASON: &str = "the device has no atomic operations on host memory";

pub(super) fn check(
    kernel: &Kernel,
    instance: &Instance,
    settings: &[Option<Setting>],
    reach: &Reach,
) -> Result<()> {
    let is_stray = instance.effects.has_stray_atomics;
    // The application knows that host allocations have no atomics, and is trusted where we cannot
    // tell. It does not know that the other kinds lie on the host in a context with several devices.
    let hides_host_memory = kernel.program.context.only_device().is_none();
    let arguments = instance.signature.arguments.iter();
    for (index, (argument, setting)) in arguments.zip(settings.iter().flatten()).enumerate() {
        let is_writable = argument.kind == ArgumentKind::Global && !argument.is_const;
        let what = match &setting.value {
            Value::Svm(_) if argument.is_atomic || is_stray => "SVM",
            Value::Usm(address)
                if argument.is_atomic || is_stray && is_writable && hides_host_memory =>
            {
                match kernel.program.context.svm.find(*address) {
                    Some(memory) if memory.is_on_host() => {
                        "a host allocation, or any of a context with several devices,"
                    }
                    _ => continue,
                }
            }
            Value::Memory(mem) if argument.is_atomic || is_stray && is_writable => {
                match mem.upgrade().map(|mem| mem.place()) {
                    Some(Place::Memory(rows)) if rows.memory.is_on_host() => {
                        "a buffer that is forced there, over SVM, or of a context with several devices,"
                    }
                    _ => continue,
                }
            }
            _ => continue,
        };
        let message =
            format!("{REASON}, where {what} lies: use a plain buffer of a context with one device");
        return Err(kernel.blame(index, &Error::new(CL_INVALID_OPERATION, message)));
    }
    ensure!(
        !(is_stray && (reach.has_svm || hides_host_memory && reach.flags != 0)),
        CL_INVALID_OPERATION,
        "{REASON}, where SVM and the memory of several devices lie, and the kernel {} may reach them with one",
        kernel.signature.name
    );
    Ok(())
}
