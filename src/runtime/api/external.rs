//! `cl_khr_external_memory` and `cl_khr_external_memory_dma_buf`.

use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use super::command::Call;
use super::flags::HOST_MEMORY;
use crate::cl::sys::*;
use crate::cl::{Error, Events, Result, bail, ensure, list};
use crate::dmabuf::DmaBuf;
use crate::runtime::objects::memory::{Contents, Request};
use crate::runtime::objects::{Context, Device, Object, Work};

/// The property list of a memory object.
pub(super) struct MemProperties<'a> {
    list: &'a [cl_mem_properties],
    dma_buf: Option<RawFd>,
}

impl MemProperties<'_> {
    /// A device list has no count and ends with a zero of its own, so these are not plain pairs.
    pub unsafe fn read(context: &Context, list: *const cl_mem_properties) -> Result<Self> {
        const DMA_BUF: cl_mem_properties = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as _;
        if list.is_null() {
            return Ok(Self {
                list: &[],
                dma_buf: None,
            });
        }
        let (mut length, mut dma_buf, mut has_devices) = (0, None, false);
        let mut next = || {
            length += 1;
            list.add(length - 1).read()
        };
        loop {
            match next() {
                0 => break,
                DMA_BUF if dma_buf.is_none() => {
                    dma_buf = Some(RawFd::try_from(next()).unwrap_or(-1))
                }
                CL_MEM_DEVICE_HANDLE_LIST_KHR if !has_devices => {
                    has_devices = true;
                    for device in
                        std::iter::repeat_with(&mut next).take_while(|device| *device != 0)
                    {
                        context.index_of(Object::<Device>::get(device as _)?)?;
                    }
                }
                other => bail!(
                    CL_INVALID_PROPERTY,
                    "property {other:#x} is unknown or given twice"
                ),
            }
        }
        ensure!(
            dma_buf.is_some() || !has_devices,
            CL_INVALID_PROPERTY,
            "there is a list of devices but no external memory"
        );
        Ok(Self {
            list: std::slice::from_raw_parts(list, length),
            dma_buf,
        })
    }

    pub fn is_external(&self) -> bool {
        self.dma_buf.is_some()
    }

    /// On success the descriptor is ours, as the extension says, and is closed.
    pub unsafe fn create(&self, request: Request) -> Result<cl_mem> {
        let request = Request {
            properties: self.list,
            ..request
        };
        let Some(fd) = self.dma_buf else {
            return Ok(request.create()?.hand_out());
        };
        ensure!(
            request.flags & HOST_MEMORY == 0 && matches!(request.contents, Contents::Undefined),
            CL_INVALID_VALUE,
            "external memory cannot also be the host's or another object's"
        );
        let source = open(fd).map_err(|error| {
            Error::new(
                CL_INVALID_PROPERTY,
                format!("descriptor {fd} is not a DMA-BUF: {error}"),
            )
        })?;
        let mem = Request {
            contents: Contents::External(&source),
            ..request
        }
        .create()?;
        libc::close(fd);
        Ok(mem.hand_out())
    }
}

unsafe fn open(fd: RawFd) -> std::io::Result<DmaBuf> {
    match libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3) {
        ..0 => Err(std::io::Error::last_os_error()),
        duplicate => DmaBuf::new(OwnedFd::from_raw_fd(duplicate)),
    }
}

pub unsafe fn enqueue_acquire_external_mem_objects(
    queue: cl_command_queue,
    count: cl_uint,
    objects: *const cl_mem,
    events: Events,
) -> Result<()> {
    handover(queue, count, objects, events)?
        .submit(CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, Work::Acquire)
}

pub unsafe fn enqueue_release_external_mem_objects(
    queue: cl_command_queue,
    count: cl_uint,
    objects: *const cl_mem,
    events: Events,
) -> Result<()> {
    handover(queue, count, objects, events)?
        .submit(CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, Work::Release)
}

unsafe fn handover(
    queue: cl_command_queue,
    count: cl_uint,
    objects: *const cl_mem,
    events: Events,
) -> Result<Call> {
    let call = Call::new(queue, events)?;
    let Some(objects) = list(count, objects) else {
        bail!(
            CL_INVALID_VALUE,
            "the list of objects is {objects:p} but its length is {count}"
        );
    };
    for mem in objects {
        ensure!(
            call.mem(*mem)?.root().0.is_import,
            CL_INVALID_MEM_OBJECT,
            "{mem:?} is not in external memory"
        );
    }
    Ok(call)
}
