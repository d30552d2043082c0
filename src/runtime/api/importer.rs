//! The runtime's side of the `Importer` trait.

use std::sync::{Arc, Weak};

use super::command::Call;
use crate::cl::handle::{Handle, Mem, NewReference, Queue};
use crate::cl::sys::*;
use crate::cl::{
    Error, Events, ImageFormat, ImageShape, Importer, KeptImport, Multisample, Result, bail,
};
use crate::dmabuf::{DmaBuf, Layout};
use crate::runtime::objects::memory::{
    Contents, ImageInfo, Imported, Request, allocate_exported, check_import, exporting_device,
};
use crate::runtime::objects::{self, Context, Object, Ref, Work};

pub struct RuntimeImporter(Weak<Object<Context>>);

impl RuntimeImporter {
    pub fn new(context: &Object<Context>) -> Self {
        Self(Arc::downgrade(&context.share()))
    }

    fn context(&self) -> Result<Ref<Context>> {
        self.0
            .upgrade()
            .ok_or_else(|| Error::new(CL_INVALID_CONTEXT, "the context is gone"))
    }

    fn import(
        &self,
        contents: Contents,
        flags: cl_mem_flags,
        size: usize,
        image: Option<ImageInfo>,
    ) -> Result<NewReference<Mem>> {
        let request = Request {
            context: &*self.context()?,
            flags,
            properties: &[],
            size,
            image,
            contents,
        };
        // SAFETY: the contents are not the host's, and the reference is new.
        Ok(unsafe { NewReference::from_raw(request.create()?.hand_out()) })
    }
}

impl Importer for RuntimeImporter {
    fn needs_same_gpu(&self) -> bool {
        true
    }

    fn check_image(&self, shape: &ImageShape, layout: &Layout) -> Result<(), String> {
        let verdict = self
            .context()
            .and_then(|context| check_import(&context, shape, layout));
        verdict.map_err(|error| error.to_string())
    }

    fn import_buffer(
        &self,
        memory: &DmaBuf,
        offset: usize,
        size: usize,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>> {
        self.import(Contents::Exact(memory, offset), flags, size, None)
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>> {
        let image = ImageInfo {
            shape: *shape,
            layout: *layout,
        };
        self.import(
            Contents::Exact(memory, layout.offset),
            flags,
            0,
            Some(image),
        )
    }

    fn keep(&self, mem: Handle<Mem>) -> Option<KeptImport> {
        Some(Box::new(object(mem).ok()?.imported()))
    }

    fn import_again(&self, kept: &KeptImport, flags: cl_mem_flags) -> Result<NewReference<Mem>> {
        let Some(imported) = kept.downcast_ref::<Imported>() else {
            bail!(CL_INVALID_OPERATION, "the import is another driver's");
        };
        let contents = Contents::Imported(imported);
        self.import(contents, flags, imported.size, imported.image)
    }

    fn can_export(&self) -> bool {
        self.context()
            .is_ok_and(|context| exporting_device(&context).is_ok())
    }

    fn create_exported_buffer(&self, size: usize) -> Result<(NewReference<Mem>, DmaBuf)> {
        let (_allocation, memory) = allocate_exported(&*self.context()?, size)?;
        Ok((
            self.import_buffer(&memory, 0, size, CL_MEM_READ_WRITE)?,
            memory,
        ))
    }

    fn can_rebind(&self, _: Handle<Mem>) -> bool {
        true
    }

    fn rebind_buffer(&self, buffer: Handle<Mem>, memory: &DmaBuf, offset: usize) -> Result<()> {
        object(buffer)?.rebind_buffer(memory, offset)
    }

    fn rebind_image(&self, image: Handle<Mem>, memory: &DmaBuf, layout: &Layout) -> Result<()> {
        object(image)?.rebind_image(memory, layout)
    }

    fn detach(&self, mem: Handle<Mem>) -> Result<()> {
        object(mem)?.detach()
    }

    fn present_as(&self, image: Handle<Mem>, format: ImageFormat) {
        if let Ok(image) = object(image) {
            image.presented_as.get_or_init(|| format);
        }
    }

    fn present_as_multisample(&self, array: Handle<Mem>, multisample: Multisample) -> Result<()> {
        object(array)?.present_as_multisample(multisample)
    }

    fn enqueue_acquire(
        &self,
        queue: Handle<Queue>,
        _: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        // SAFETY: the handle is live.
        let call = unsafe { Call::new(queue.raw(), events) }?;
        call.into_barrier()
            .submit(CL_COMMAND_BARRIER, Work::Acquire)
    }

    fn enqueue_refresh(
        &self,
        queue: Handle<Queue>,
        _: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        // SAFETY: the handle is live.
        let call = unsafe { Call::new(queue.raw(), events) }?;
        call.into_marker().submit(CL_COMMAND_MARKER, Work::Acquire)
    }

    fn enqueue_release(
        &self,
        queue: Handle<Queue>,
        _: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        // SAFETY: the handle is live.
        let call = unsafe { Call::new(queue.raw(), events) }?;
        call.into_marker().submit(CL_COMMAND_MARKER, Work::Release)
    }
}

fn object(mem: Handle<'_, Mem>) -> Result<&Object<objects::Mem>> {
    // SAFETY: the handle is live for as long as the result is.
    unsafe { Object::get(mem.raw()) }
}
