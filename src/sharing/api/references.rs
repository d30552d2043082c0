//! Retains and releases, from which records learn how long they may last.
//!
//! Each release may also leave us as the last holder of a context.

use crate::cl::Result;
use crate::cl::handle::Id;
use crate::cl::sys::*;
use crate::sharing::registry::SharingState;

pub unsafe fn release_context(sharing: &SharingState, context: cl_context) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.release_context(context) }?;
    sharing.contexts.sweep(&sharing.driver);
    Ok(())
}

pub unsafe fn retain_command_queue(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.retain_command_queue(queue) }?;
    sharing.queues.retained(Id::of(queue));
    Ok(())
}

pub unsafe fn release_command_queue(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    sharing.queues.released(Id::of(queue));
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.release_command_queue(queue) }?;
    sharing.contexts.sweep(&sharing.driver);
    Ok(())
}

pub unsafe fn retain_mem_object(sharing: &SharingState, mem: cl_mem) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.retain_mem_object(mem) }?;
    sharing.mems.note_retained(Id::of(mem));
    Ok(())
}

pub unsafe fn release_mem_object(sharing: &SharingState, mem: cl_mem) -> Result<()> {
    sharing.mems.note_released(Id::of(mem));
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.release_mem_object(mem) }?;
    sharing.contexts.sweep(&sharing.driver);
    Ok(())
}
