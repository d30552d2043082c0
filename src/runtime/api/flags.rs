//! The flags of memory objects and mappings.

use crate::cl::sys::*;
use crate::cl::{Result, ensure};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const HOST_MEMORY: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
/// The second is `CL_MEM_ALLOW_UNRESTRICTED_SIZE_INTEL`. It lifts a limit that zeglass does not have.
const INTEL: cl_mem_flags = CL_MEM_FORCE_HOST_MEMORY_INTEL | 1 << 23;
const MAP_WRITES: cl_map_flags = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

pub fn check(flags: cl_mem_flags) -> Result<()> {
    ensure!(
        flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_MEMORY | INTEL) == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & HOST_ACCESS).count_ones() <= 1
            && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_MEMORY == CL_MEM_USE_HOST_PTR),
        CL_INVALID_VALUE,
        "the memory flags {flags:#x} are unknown or contradict each other"
    );
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, address: usize) -> Result<()> {
    ensure!(
        (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0) == (address != 0),
        CL_INVALID_HOST_PTR,
        "the host pointer {address:#x} does not go with the flags {flags:#x}"
    );
    Ok(())
}

/// The flags of an object that is made from another: as given, or else as the parent's.
pub fn inherit(flags: cl_mem_flags, parent: cl_mem_flags) -> Result<cl_mem_flags> {
    let or_inherited = |group| {
        if flags & group == 0 {
            parent & group
        } else {
            flags & group
        }
    };
    let (kernel, host) = (or_inherited(KERNEL_ACCESS), or_inherited(HOST_ACCESS));
    ensure!(
        flags & HOST_MEMORY == 0
            && (parent & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) == 0
                || kernel == parent & KERNEL_ACCESS)
            && (parent & HOST_ACCESS == 0
                || host == parent & HOST_ACCESS
                || host == CL_MEM_HOST_NO_ACCESS),
        CL_INVALID_VALUE,
        "the flags {flags:#x} ask for more than the parent's {parent:#x} allow"
    );
    Ok(kernel | host | parent & HOST_MEMORY)
}

/// `access` is in map flags.
pub fn check_host_access(flags: cl_mem_flags, access: cl_map_flags) -> Result<()> {
    let forbids = |wanted, forbidding| {
        access & wanted != 0 && flags & (forbidding | CL_MEM_HOST_NO_ACCESS) != 0
    };
    ensure!(
        !forbids(CL_MAP_READ, CL_MEM_HOST_WRITE_ONLY),
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to read it"
    );
    ensure!(
        !forbids(MAP_WRITES, CL_MEM_HOST_READ_ONLY),
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to write it"
    );
    Ok(())
}

pub fn check_map(flags: cl_map_flags) -> Result<()> {
    ensure!(
        flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0,
        CL_INVALID_VALUE,
        "the map flags {flags:#x} are unknown or contradict each other"
    );
    Ok(())
}

pub fn check_migration(flags: cl_mem_migration_flags) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(
        flags & !known == 0,
        CL_INVALID_VALUE,
        "the migration flags {flags:#x} are unknown"
    );
    Ok(())
}
