//! Imports for a CPU device, which works on a mapping of the DMA-BUF in place.

use std::collections::HashMap;
use std::ffi::c_void;
use std::io;
use std::sync::Arc;

use crate::cl::handle::{Context, Handle, Id, Mem, NewReference, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageShape, Importer, Result, ensure};
use crate::dmabuf::{CpuAccess, DmaBuf, Layout, Mapping, Modifier};
use crate::lock::{Mutex, RwLock};
use crate::sharing::driver::{Backing, Driver, image_description};

pub struct HostMapping {
    driver: &'static Driver,
    context: Handle<'static, Context>,
    /// A driver may copy host memory that is aligned to less.
    alignment: usize,
    /// Each is unmapped when its memory object is destroyed.
    imports: Arc<RwLock<HashMap<Id<Mem>, Arc<Import>>>>,
}

struct Import {
    mapping: Mutex<Mapping>,
    /// Where the driver expects the contents in the mapping.
    layout: Layout,
}

fn buffer_layout(offset: usize) -> Layout {
    Layout {
        modifier: Modifier::LINEAR,
        offset,
        row_pitch: 0,
        slice_pitch: 0,
    }
}

fn failure(action: &str, error: io::Error) -> Error {
    let code = match error.raw_os_error() {
        Some(_) => CL_OUT_OF_RESOURCES,
        None => CL_INVALID_OPERATION,
    };
    Error::new(code, format!("the DMA-BUF cannot be {action}: {error}"))
}

impl HostMapping {
    pub fn new(driver: &'static Driver, context: Handle<'static, Context>) -> Result<Self> {
        let mut bits: cl_uint = 8;
        for device in driver.devices_of(context)? {
            bits = bits.max(driver.value(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN)?);
        }
        ensure!(
            works_in_place(driver, context)?,
            CL_INVALID_OPERATION,
            "the OpenCL driver works on a copy of host memory"
        );
        Ok(Self {
            driver,
            context,
            alignment: bits as usize / 8,
            imports: Arc::default(),
        })
    }

    /// `create` makes a memory object on the host memory that it is given.
    fn import(
        &self,
        memory: &DmaBuf,
        layout: Layout,
        size: usize,
        create: impl FnOnce(*mut c_void) -> Result<cl_mem>,
    ) -> Result<NewReference<Mem>> {
        ensure!(
            layout.offset.saturating_add(size) as u64 <= memory.size(),
            CL_INVALID_OPERATION,
            "the object does not fit its DMA-BUF"
        );
        let mapping = Mapping::new(memory).map_err(|error| failure("mapped", error))?;
        let raw = create(mapping.start().wrapping_add(layout.offset).cast())?;
        // SAFETY: both callers hand on what the driver has just made.
        let mem = unsafe { self.driver.own_raw::<Mem>(raw) };
        let (imports, id) = (Arc::clone(&self.imports), mem.handle().id());
        let forget = move || {
            let import = imports.write().remove(&id);
            drop(import);
        };
        let scheduler = self.driver.scheduler();
        scheduler.when_mem_destroyed(mem.handle(), Box::new(forget))?;
        let mapping = Mutex::new(mapping);
        self.imports
            .write()
            .insert(id, Arc::new(Import { mapping, layout }));
        Ok(mem.into_reference())
    }

    fn find(&self, mem: Handle<Mem>) -> Result<Arc<Import>> {
        let import = self.imports.read().get(&mem.id()).cloned();
        import.ok_or_else(|| Error::new(CL_INVALID_OPERATION, "the object is not on a mapping"))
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
    ) -> Result<NewReference<Mem>> {
        ensure!(
            offset.is_multiple_of(self.alignment),
            CL_INVALID_OPERATION,
            "offset {offset} is not aligned as the device needs"
        );
        let (table, flags) = (self.driver.table, flags | CL_MEM_USE_HOST_PTR);
        // SAFETY: the mapping holds the buffer and outlives it.
        self.import(memory, buffer_layout(offset), size, |host| unsafe {
            table.create_buffer(self.context.raw(), flags, size, host)
        })
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>> {
        let (table, flags) = (self.driver.table, flags | CL_MEM_USE_HOST_PTR);
        let pitches = [layout.row_pitch, layout.slice_pitch];
        let description = image_description(shape, Backing::Pitched(pitches));
        let (rows, layers) = match (shape.kind, shape.size) {
            (CL_MEM_OBJECT_IMAGE1D_ARRAY, [_, layers, _]) => (1, layers),
            (_, [_, rows, layers]) => (rows, layers),
        };
        let size = layout.slice_pitch * (layers - 1) + layout.row_pitch * rows;
        // SAFETY: the mapping holds the image and outlives it.
        self.import(memory, *layout, size, |host| unsafe {
            let format = shape.format.into();
            table.create_image(self.context.raw(), flags, &format, &description, host)
        })
    }

    fn can_rebind(&self, mem: Handle<Mem>) -> bool {
        self.find(mem).is_ok()
    }

    fn rebind_buffer(&self, buffer: Handle<Mem>, memory: &DmaBuf, offset: usize) -> Result<()> {
        self.rebind_image(buffer, memory, &buffer_layout(offset))
    }

    /// The driver keeps its address, and the new memory is mapped there.
    fn rebind_image(&self, image: Handle<Mem>, memory: &DmaBuf, layout: &Layout) -> Result<()> {
        let import = self.find(image)?;
        ensure!(
            import.layout == *layout,
            CL_INVALID_OPERATION,
            "the new storage is laid out differently"
        );
        let rebound = import.mapping.lock().rebind(memory);
        rebound.map_err(|error| failure("mapped in place of the old", error))
    }

    fn detach(&self, mem: Handle<Mem>) -> Result<()> {
        let detached = self.find(mem)?.mapping.lock().detach();
        detached.map_err(|error| failure("replaced", error))
    }

    fn works_on_host(&self) -> bool {
        true
    }

    fn bracket(&self, import: Handle<Mem>, access: CpuAccess) -> Result<()> {
        let synchronised = self.find(import)?.mapping.lock().synchronise(access);
        synchronised.map_err(|error| failure("synchronised", error))
    }

    fn enqueue_acquire(
        &self,
        queue: Handle<Queue>,
        _: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        self.driver.enqueue_barrier(queue, events)
    }

    fn enqueue_refresh(
        &self,
        queue: Handle<Queue>,
        _: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        self.driver.enqueue_marker(queue, events)
    }

    fn enqueue_release(
        &self,
        queue: Handle<Queue>,
        _: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        self.driver.enqueue_marker(queue, events)
    }
}

/// `CL_MEM_USE_HOST_PTR` allows a driver to keep a copy. Here the host writes behind its back, the
/// device copies that byte, and the host looks without mapping.
fn works_in_place(driver: &Driver, context: Handle<Context>) -> Result<bool> {
    #[repr(align(4096))]
    struct Page([u8; 4096]);
    let mut page = vec![Page([0; 4096])];
    let host = page[0].0.as_mut_ptr();
    let queue = driver.create_queue(context, driver.first_device_of(context)?)?;
    let (table, queue) = (driver.table, queue.handle());
    // SAFETY: the page lives until the buffer is destroyed, and nothing else uses it.
    unsafe {
        let size = size_of::<Page>();
        let raw = table.create_buffer(context.raw(), CL_MEM_USE_HOST_PTR, size, host.cast())?;
        let buffer = driver.own_raw::<Mem>(raw);
        let scheduler = driver.scheduler();
        scheduler.when_mem_destroyed(buffer.handle(), Box::new(move || drop(page)))?;
        for round in 1..=2 {
            host.write_volatile(round);
            table.enqueue_copy_buffer(queue.raw(), raw, raw, 0, 1, 1, Events::NONE)?;
            driver.wait_for_queue(queue)?;
            if host.add(1).read_volatile() != round {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
