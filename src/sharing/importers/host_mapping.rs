//! Imports for a CPU device, which works on a mapping of the DMA-BUF in place.

use std::sync::Arc;

use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageShape, Importer, Result, ensure};
use crate::dmabuf::{CpuAccess, DmaBuf, Layout, Mapping, Modifier};
use crate::sharing::Driver;
use crate::sharing::frame::Few;
use crate::sharing::handle_map::HandleMap;
use crate::sharing::host_task::{self, HostTask};
use crate::sharing::owned::{Backing, Owned, no_events};

pub struct HostMapping {
    driver: Driver,
    context: usize,
    host_task: HostTask,
    /// A driver may copy host memory that is aligned to less.
    alignment: usize,
    /// Each is unmapped when its memory object is destroyed.
    mappings: Arc<HandleMap<Arc<Mapping>>>,
}

impl HostMapping {
    pub fn new(driver: Driver, context: cl_context, devices: &[cl_device_id]) -> Result<Self> {
        let bits = |device: &cl_device_id| {
            driver.value::<cl_uint>(
                Driver::get_device_info,
                *device,
                CL_DEVICE_MEM_BASE_ADDR_ALIGN,
            )
        };
        let alignment = devices
            .iter()
            .try_fold(8, |most, device| bits(device).map(|bits| bits.max(most)))?
            as usize
            / 8;
        ensure!(
            works_in_place(driver, context)?,
            CL_INVALID_OPERATION,
            "the OpenCL driver works on a copy of host memory"
        );
        Ok(Self {
            driver,
            context: context as usize,
            host_task: HostTask::new(driver, context),
            alignment,
            mappings: Arc::new(HandleMap::new()),
        })
    }

    fn import(
        &self,
        memory: &DmaBuf,
        offset: usize,
        create: impl FnOnce(cl_context, *mut u8) -> Result<Owned>,
    ) -> Result<cl_mem> {
        let mapping = Mapping::new(memory).map_err(|error| {
            Error::new(
                CL_OUT_OF_RESOURCES,
                format!("the DMA-BUF cannot be mapped: {error}"),
            )
        })?;
        let mem = create(
            self.context as cl_context,
            mapping.start().wrapping_add(offset),
        )?;
        let (mappings, key) = (Arc::clone(&self.mappings), mem.raw() as usize);
        self.driver.on_destruction(
            Driver::set_mem_object_destructor_callback,
            mem.raw(),
            move || drop(mappings.remove(key as cl_mem)),
        )?;
        self.mappings.insert(mem.raw(), Arc::new(mapping));
        Ok(mem.into_raw())
    }

    fn synchroniser(
        &self,
        imports: &[cl_mem],
        access: CpuAccess,
    ) -> impl FnOnce() -> Result<()> + Send + 'static {
        let mappings: Few<_> = imports
            .iter()
            .filter_map(|mem| self.mappings.get(*mem))
            .collect();
        move || {
            let synchronised = mappings
                .iter()
                .try_for_each(|mapping| mapping.synchronise(access));
            synchronised.map_err(|error| {
                Error::new(
                    CL_OUT_OF_RESOURCES,
                    format!("a DMA-BUF could not be synchronised: {error}"),
                )
            })
        }
    }

    /// Gives the event of a synchronisation that waits as a marker would.
    fn synchronise_later(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        waits: &[cl_event],
        access: CpuAccess,
    ) -> Result<Owned> {
        let (driver, synchronise) = (self.driver, self.synchroniser(imports, access));
        // SAFETY: the driver checks the handles.
        let ready = driver.enqueue(waits, |events| unsafe {
            driver.enqueue_marker_with_wait_list(queue, events)
        })?;
        host_task::after(self.host_task, &ready, |before, completion| {
            completion.complete(before.and_then(|()| synchronise()))
        })
    }
}

impl Importer for HostMapping {
    fn needs_same_gpu(&self) -> bool {
        false
    }

    fn check_image(&self, _: &ImageShape, layout: &Layout) -> Result<(), String> {
        match layout.modifier {
            Modifier::LINEAR => Ok(()),
            tiled => Err(format!("a CPU device cannot address a {tiled} image")),
        }
    }

    fn import_buffer(
        &self,
        memory: &DmaBuf,
        offset: usize,
        size: usize,
        flags: cl_mem_flags,
    ) -> Result<cl_mem> {
        ensure!(
            offset.is_multiple_of(self.alignment),
            CL_INVALID_OPERATION,
            "offset {offset} is not aligned as the device needs"
        );
        self.import(memory, offset, |context, host| {
            // SAFETY: the mapping holds the buffer and outlives it.
            let buffer = unsafe {
                self.driver
                    .create_buffer(context, flags | CL_MEM_USE_HOST_PTR, size, host.cast())
            }?;
            Ok(Owned::mem(self.driver, buffer))
        })
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<cl_mem> {
        self.import(memory, layout.offset, |context, host| {
            let backing = Backing::Pitched(host.cast(), [layout.row_pitch, layout.slice_pitch]);
            // SAFETY: the mapping holds the image and outlives it.
            unsafe {
                self.driver
                    .new_image(context, flags | CL_MEM_USE_HOST_PTR, shape, backing)
            }
        })
    }

    fn enqueue_acquire(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
    ) -> Result<()> {
        let waits = events.waits()?;
        // SAFETY: the driver checks the handles, and the list of one outlives the call.
        unsafe {
            if waits.is_empty() {
                // GL has finished already.
                self.synchroniser(imports, CpuAccess::Begin)()?;
                return self.driver.enqueue_barrier_with_wait_list(queue, events);
            }
            let done = self.synchronise_later(queue, imports, waits, CpuAccess::Begin)?;
            self.driver
                .enqueue_barrier_with_wait_list(queue, Events::new(1, &done.raw(), events.raw().2))
        }
    }

    fn enqueue_release(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
    ) -> Result<()> {
        let done = self.synchronise_later(queue, imports, events.waits()?, CpuAccess::End)?;
        // SAFETY: as above.
        unsafe {
            self.driver
                .enqueue_marker_with_wait_list(queue, Events::new(1, &done.raw(), events.raw().2))
        }
    }
}

/// `CL_MEM_USE_HOST_PTR` allows a driver to keep a copy. Here the host writes behind its back, the
/// device copies that byte, and the host looks without mapping.
fn works_in_place(driver: Driver, context: cl_context) -> Result<bool> {
    #[repr(align(4096))]
    struct Page([u8; 4096]);
    let mut page = vec![Page([0; 4096])];
    let host = page[0].0.as_mut_ptr();
    let queue = driver.new_queue(context)?;
    // SAFETY: the page lives until the buffer is destroyed, and nothing else uses it.
    unsafe {
        let buffer = Owned::mem(
            driver,
            driver.create_buffer(context, CL_MEM_USE_HOST_PTR, size_of::<Page>(), host.cast())?,
        );
        driver.on_destruction(
            Driver::set_mem_object_destructor_callback,
            buffer.raw(),
            move || drop(page),
        )?;
        (1..=2).try_fold(true, |in_place, round| {
            host.write_volatile(round);
            driver.enqueue_copy_buffer(
                queue.raw(),
                buffer.raw(),
                buffer.raw(),
                0,
                1,
                1,
                no_events(),
            )?;
            driver.finish(queue.raw())?;
            Ok(in_place && host.add(1).read_volatile() == round)
        })
    }
}
