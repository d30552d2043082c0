//! The runtime's side of the `Importer` trait.

use std::sync::{Arc, Weak};

use super::command::Call;
use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageFormat, ImageShape, Importer, Result};
use crate::dmabuf::{DmaBuf, Layout};
use crate::runtime::objects::memory::{Contents, ImageInfo, Request, check_import};
use crate::runtime::objects::{Context, Mem, Object, Ref, Work};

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
    ) -> Result<cl_mem> {
        let request = Request {
            context: &*self.context()?,
            flags,
            properties: &[],
            size,
            image,
            contents,
        };
        // SAFETY: the contents are not the host's.
        Ok(unsafe { request.create() }?.hand_out())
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
    ) -> Result<cl_mem> {
        self.import(Contents::Exact(memory, offset), flags, size, None)
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<cl_mem> {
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

    fn rebind_buffer(&self, buffer: cl_mem, memory: &DmaBuf, offset: usize) -> Result<()> {
        // SAFETY: the trait's methods are given live handles.
        unsafe { Object::<Mem>::get(buffer) }?.rebind_buffer(memory, offset)
    }

    fn rebind_image(&self, image: cl_mem, memory: &DmaBuf, layout: &Layout) -> Result<()> {
        // SAFETY: as above.
        unsafe { Object::<Mem>::get(image) }?.rebind_image(memory, layout)
    }

    fn present_as(&self, image: cl_mem, format: ImageFormat) {
        // SAFETY: as above.
        if let Some(image) = unsafe { Object::<Mem>::find(image) } {
            image.presented_as.get_or_init(|| format);
        }
    }

    fn enqueue_acquire(&self, queue: cl_command_queue, _: &[cl_mem], events: Events) -> Result<()> {
        // SAFETY: as above.
        unsafe { Call::new(queue, events) }?
            .into_barrier()
            .submit(CL_COMMAND_BARRIER, Work::Acquire)
    }

    fn enqueue_release(&self, queue: cl_command_queue, _: &[cl_mem], events: Events) -> Result<()> {
        // SAFETY: as above.
        unsafe { Call::new(queue, events) }?
            .into_marker()
            .submit(CL_COMMAND_MARKER, Work::Release)
    }
}
