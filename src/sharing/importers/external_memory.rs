//! Imports through `cl_khr_external_memory_dma_buf`.

use std::ffi::{CStr, c_void};
use std::os::fd::{AsRawFd, IntoRawFd};
use std::ptr::null_mut;

use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageShape, Importer, Result, ensure};
use crate::dmabuf::{DmaBuf, Layout, Modifier};
use crate::sharing::Driver;
use crate::sharing::owned::{Backing, image_description};

type HandOver = unsafe extern "C" fn(
    cl_command_queue,
    cl_uint,
    *const cl_mem,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;

pub struct ExternalMemory {
    driver: Driver,
    context: usize,
    acquire: HandOver,
    release: HandOver,
    /// Whether every device promises to read an imported image as linear.
    images_are_linear: bool,
}

impl ExternalMemory {
    pub fn new(driver: Driver, context: cl_context, devices: &[cl_device_id]) -> Result<Self> {
        let platform = driver.platform_of(devices.first().copied().unwrap_or(null_mut()))?;
        let find = |name: &CStr| {
            // SAFETY: the name is a C string, and both functions have this type.
            let function = unsafe {
                let address =
                    driver.get_extension_function_address_for_platform(platform, name.as_ptr())?;
                std::mem::transmute::<*mut c_void, Option<HandOver>>(address)
            };
            function.ok_or_else(|| {
                Error::new(
                    CL_INVALID_OPERATION,
                    format!("the OpenCL driver lacks {name:?}"),
                )
            })
        };
        let is_linear = |device: &cl_device_id| {
            let query = CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR;
            let types = driver.values::<cl_external_memory_handle_type_khr>(
                Driver::get_device_info,
                *device,
                query,
            );
            types.is_ok_and(|types| types.contains(&CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR))
        };
        Ok(Self {
            driver,
            context: context as usize,
            acquire: find(c"clEnqueueAcquireExternalMemObjectsKHR")?,
            release: find(c"clEnqueueReleaseExternalMemObjectsKHR")?,
            images_are_linear: devices.iter().all(is_linear),
        })
    }

    /// The driver owns the descriptor once `create` has succeeded, and not otherwise.
    fn import(
        &self,
        memory: &DmaBuf,
        create: impl FnOnce(cl_context, *const cl_mem_properties) -> Result<cl_mem>,
    ) -> Result<cl_mem> {
        let copy = memory.duplicate().map_err(|error| {
            Error::new(
                CL_OUT_OF_RESOURCES,
                format!("a DMA-BUF could not be duplicated: {error}"),
            )
        })?;
        let fd = copy.into_fd();
        let properties = [
            CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into(),
            fd.as_raw_fd() as cl_mem_properties,
            0,
        ];
        create(self.context as cl_context, properties.as_ptr()).inspect(|_| _ = fd.into_raw_fd())
    }

    /// The extension's commands promise no order but their own wait list's, so each stands between
    /// a marker, which waits as the caller asked, and `last`.
    fn hand_over(
        &self,
        (call, name): (HandOver, &'static str),
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
        last: Last,
    ) -> Result<()> {
        let driver = self.driver;
        // SAFETY: the arrays are as long as stated, and the driver checks the handles.
        unsafe {
            let ready = driver.enqueue(events.waits()?, |events| {
                driver.enqueue_marker_with_wait_list(queue, events)
            })?;
            let done = driver.enqueue(&[ready.raw()], |events| {
                let (count, waits, event) = events.raw();
                let code = call(
                    queue,
                    imports.len() as cl_uint,
                    imports.as_ptr(),
                    count,
                    waits,
                    event,
                );
                if code == CL_SUCCESS {
                    Ok(())
                } else {
                    Err(Error::from_driver(code, name))
                }
            })?;
            last(driver, queue, Events::new(1, &done.raw(), events.raw().2))
        }
    }
}

type Last = unsafe fn(Driver, cl_command_queue, Events) -> Result<()>;

impl Importer for ExternalMemory {
    fn needs_same_gpu(&self) -> bool {
        true
    }

    fn check_image(&self, _: &ImageShape, layout: &Layout) -> Result<(), String> {
        if !self.images_are_linear {
            return Err("the OpenCL driver does not say how it lays out an imported image".into());
        }
        if layout.modifier != Modifier::LINEAR || layout.offset != 0 {
            return Err(format!(
                "external memory cannot name a {} image at offset {}",
                layout.modifier, layout.offset
            ));
        }
        Ok(())
    }

    fn import_buffer(
        &self,
        memory: &DmaBuf,
        offset: usize,
        size: usize,
        flags: cl_mem_flags,
    ) -> Result<cl_mem> {
        ensure!(
            offset == 0,
            CL_INVALID_OPERATION,
            "external memory cannot name a buffer at offset {offset}"
        );
        // SAFETY: the properties are terminated, and no host memory is named.
        self.import(memory, |context, properties| unsafe {
            self.driver
                .create_buffer_with_properties(context, properties, flags, size, null_mut())
        })
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<cl_mem> {
        let description = image_description(
            shape,
            &Backing::Pitched(null_mut(), [layout.row_pitch, layout.slice_pitch]),
        );
        // SAFETY: as above.
        self.import(memory, |context, properties| unsafe {
            self.driver.create_image_with_properties(
                context,
                properties,
                flags,
                &shape.format.into(),
                &description,
                null_mut(),
            )
        })
    }

    fn enqueue_acquire(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
    ) -> Result<()> {
        let call = (self.acquire, "clEnqueueAcquireExternalMemObjectsKHR");
        self.hand_over(
            call,
            queue,
            imports,
            events,
            Driver::enqueue_barrier_with_wait_list,
        )
    }

    fn enqueue_release(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
    ) -> Result<()> {
        let call = (self.release, "clEnqueueReleaseExternalMemObjectsKHR");
        self.hand_over(
            call,
            queue,
            imports,
            events,
            Driver::enqueue_marker_with_wait_list,
        )
    }
}
