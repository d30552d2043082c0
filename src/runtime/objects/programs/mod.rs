//! Programs, kernels and launches.

mod argument;
mod atomics;
mod build;
mod executable;
mod images;
mod indirect;
mod instance;
mod job;
mod kernel;
mod launch;
mod program;
mod range;
mod variant;

use std::ffi::c_void;

pub use argument::{Value, check_memory};
pub use build::{BuildOutput, Failure, compile, link, to_executable};
pub use executable::Executable;
pub use instance::Instance;
pub use kernel::Kernel;
pub use program::{Build, Program, ProgramSource};
pub use range::Range;

use super::{Context, Object, Ref};
use crate::cl::sys::CL_OUT_OF_HOST_MEMORY;
use crate::cl::{Result, ensure};
use crate::heap;

/// Fails unless there is memory for the copies that reading or building `size` bytes of code makes.
pub fn check_room(size: usize) -> Result<()> {
    const COPIES: usize = 4;
    ensure!(
        heap::has_room(size.saturating_mul(COPIES)),
        CL_OUT_OF_HOST_MEMORY,
        "there is no memory to work on a program of {size} bytes"
    );
    Ok(())
}

/// The context of a program or a kernel.
///
/// # Safety
/// As for [`Object::get`].
pub unsafe fn context_of(handle: *mut c_void) -> Option<Ref<Context>> {
    // SAFETY: the caller's promise.
    let (program, kernel) = unsafe {
        (
            Object::<Program>::find(handle),
            Object::<Kernel>::find(handle),
        )
    };
    let program = program.or(kernel.map(|kernel| &*kernel.program))?;
    Some(program.context.clone())
}
