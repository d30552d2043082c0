//! The calls of `cl_khr_external_memory`.

use std::ffi::{CStr, c_void};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::ptr::null_mut;

use super::{Backing, Driver, Owned, image_description};
use crate::cl::handle::{Context, Handle, Mem, Platform, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageShape, Result};

type Function = unsafe extern "C" fn(
    cl_command_queue,
    cl_uint,
    *const cl_mem,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

/// The extension's acquire or its release.
#[derive(Clone, Copy)]
pub struct ExternalCommand {
    function: Function,
    name: &'static str,
}

impl ExternalCommand {
    pub fn acquire(driver: &Driver, platform: Handle<Platform>) -> Result<Self> {
        Self::find(driver, platform, c"clEnqueueAcquireExternalMemObjectsKHR")
    }

    pub fn release(driver: &Driver, platform: Handle<Platform>) -> Result<Self> {
        Self::find(driver, platform, c"clEnqueueReleaseExternalMemObjectsKHR")
    }

    fn find(driver: &Driver, platform: Handle<Platform>, name: &'static CStr) -> Result<Self> {
        // SAFETY: the name is a C string, and both functions have this type.
        let function = unsafe {
            let table = driver.table;
            let address =
                table.get_extension_function_address_for_platform(platform.raw(), name.as_ptr())?;
            std::mem::transmute::<*mut c_void, Option<Function>>(address)
        };
        let name = name.to_str().unwrap_or_default();
        let lack = || {
            Error::new(
                CL_INVALID_OPERATION,
                format!("the OpenCL driver lacks {name}"),
            )
        };
        let function = function.ok_or_else(lack)?;
        Ok(Self { function, name })
    }

    pub fn enqueue(self, queue: Handle<Queue>, mems: &[Handle<Mem>], events: Events) -> Result<()> {
        let (wait_count, waits, event) = events.raw();
        let (count, mems) = (mems.len() as cl_uint, mems.as_ptr().cast());
        // SAFETY: the handles are live, and the arrays are as long as stated.
        match unsafe { (self.function)(queue.raw(), count, mems, wait_count, waits, event) } {
            CL_SUCCESS => Ok(()),
            code => Err(Error::from_driver(code, self.name)),
        }
    }
}

impl Driver {
    pub fn import_buffer(
        &self,
        context: Handle<Context>,
        dma_buf: OwnedFd,
        flags: cl_mem_flags,
        size: usize,
    ) -> Result<Owned<Mem>> {
        // SAFETY: the properties are terminated, and no host memory is named.
        self.import(dma_buf, |properties| unsafe {
            self.table.create_buffer_with_properties(
                context.raw(),
                properties,
                flags,
                size,
                null_mut(),
            )
        })
    }

    pub fn import_image(
        &self,
        context: Handle<Context>,
        dma_buf: OwnedFd,
        flags: cl_mem_flags,
        shape: &ImageShape,
        pitches: [usize; 2],
    ) -> Result<Owned<Mem>> {
        let description = image_description(shape, Backing::Pitched(pitches));
        // SAFETY: as above.
        self.import(dma_buf, |properties| unsafe {
            self.table.create_image_with_properties(
                context.raw(),
                properties,
                flags,
                &shape.format.into(),
                &description,
                null_mut(),
            )
        })
    }

    /// The driver owns the descriptor once `create` has succeeded, and not otherwise.
    fn import(
        &self,
        dma_buf: OwnedFd,
        create: impl FnOnce(*const cl_mem_properties) -> Result<cl_mem>,
    ) -> Result<Owned<Mem>> {
        let properties = [
            CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into(),
            dma_buf.as_raw_fd() as cl_mem_properties,
            0,
        ];
        let mem = create(properties.as_ptr())?;
        let _ = dma_buf.into_raw_fd();
        // SAFETY: both callers hand on what the driver has just made.
        Ok(unsafe { self.own_raw(mem) })
    }
}
