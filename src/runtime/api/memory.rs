//! What buffers and images have in common.

use std::ffi::c_void;
use std::ptr::null_mut;

use super::arguments::{destructor_callback, filled_list, retain, unknown_query};
use super::command::Call;
use super::flags;
use crate::cl::sys::*;
use crate::cl::{Events, Info, Result, bail};
use crate::runtime::objects::memory::{Extent, HostRows};
use crate::runtime::objects::{Context, Mem, Object, Work};

pub unsafe fn retain_mem_object(mem: cl_mem) -> Result<()> {
    retain::<Mem>(mem)
}

pub unsafe fn release_mem_object(mem: cl_mem) -> Result<()> {
    if let Some(last) = Object::<Mem>::release(mem)? {
        last.abandon();
    }
    Ok(())
}

pub unsafe fn set_mem_object_destructor_callback(
    mem: cl_mem,
    callback: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    let object = Object::<Mem>::get(mem)?;
    let callback = destructor_callback(mem, callback, user_data)?;
    let owners = (object.parent.clone(), object.context.clone());
    object.destructors.add_callback(object, owners, callback);
    Ok(())
}

pub unsafe fn get_mem_object_info(mem: cl_mem, name: cl_mem_info, info: Info) -> Result<()> {
    let mem = Object::<Mem>::get(mem)?;
    match name {
        CL_MEM_TYPE => info.value(mem.presented_kind()),
        CL_MEM_FLAGS => info.value(mem.flags),
        CL_MEM_SIZE => info.value(mem.size),
        CL_MEM_HOST_PTR => info.value(mem.host_address),
        CL_MEM_MAP_COUNT => info.value(mem.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => info.value(mem.reference_count()),
        CL_MEM_CONTEXT => info.value(mem.context.handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => info.value(
            mem.parent
                .as_ref()
                .map_or(null_mut(), |parent| parent.handle()),
        ),
        CL_MEM_OFFSET => info.value(mem.offset),
        CL_MEM_USES_SVM_POINTER => info.flag(mem.context.svm.find(mem.host_address).is_some()),
        CL_MEM_PROPERTIES => info.slice(&mem.properties),
        _ => unknown_query(name),
    }
}

/// Maps a region that has been checked to lie within `mem`.
pub(super) fn map(
    call: Call,
    mem: &Object<Mem>,
    origin: [usize; 3],
    extent: Extent,
    access: cl_map_flags,
    blocks: bool,
) -> Result<HostRows> {
    flags::check_map(access)?;
    flags::check_host_access(mem.flags, access)?;
    let (host, transfer) = mem.map(origin, extent, access, blocks)?;
    let command_type = if mem.image.is_some() {
        CL_COMMAND_MAP_IMAGE
    } else {
        CL_COMMAND_MAP_BUFFER
    };
    call.run(command_type, transfer, blocks)
        .inspect_err(|_| drop(mem.take_mapping(host.address)))?;
    Ok(host)
}

pub unsafe fn enqueue_unmap_mem_object(
    queue: cl_command_queue,
    mem: cl_mem,
    pointer: *mut c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let mem = call.mem(mem)?;
    let Some(mapping) = mem.take_mapping(pointer as usize) else {
        bail!(
            CL_INVALID_VALUE,
            "{pointer:p} is not a mapping of this object"
        );
    };
    call.submit(CL_COMMAND_UNMAP_MEM_OBJECT, mem.unmap(&mapping).into())
        .inspect_err(|_| mem.restore_mapping(mapping))
}

/// Every object stays where all devices of its context reach it, so only the order is kept.
pub unsafe fn enqueue_migrate_mem_objects(
    queue: cl_command_queue,
    count: cl_uint,
    objects: *const cl_mem,
    how: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    for mem in filled_list(count, objects, "memory objects")? {
        call.mem(*mem)?;
    }
    flags::check_migration(how)?;
    call.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Work::Nothing)
}

pub unsafe fn create_pipe(
    context: cl_context,
    _flags: cl_mem_flags,
    _packet_size: cl_uint,
    _packets: cl_uint,
    _properties: *const cl_pipe_properties,
) -> Result<cl_mem> {
    Object::<Context>::get(context)?;
    bail!(CL_INVALID_OPERATION, "the device has no pipes")
}

pub unsafe fn get_pipe_info(pipe: cl_mem, _name: cl_pipe_info, _info: Info) -> Result<()> {
    bail!(
        CL_INVALID_MEM_OBJECT,
        "{pipe:p} is not a pipe: the device has none"
    )
}
