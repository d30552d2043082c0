//! Buffers on another driver's memory, through `GL_EXT_memory_object_fd`.

use std::os::fd::{AsRawFd, IntoRawFd};

use crate::dmabuf::{DmaBuf, PciAddress};
use crate::gl::error::fault;
use crate::gl::sys::*;
use crate::gl::winsys::symbols::function_table;
use crate::gl::{Hidden, Object, Result, ShareGroup, Target};

const INTEL: u16 = 0x8086;

function_table! {
    struct MemoryFunctions {
        glCreateMemoryObjectsEXT(i32, &mut u32);
        glDeleteMemoryObjectsEXT(i32, &u32);
        glImportMemoryFdEXT(u32, u64, GLenum, i32);
        glBufferStorageMemEXT(GLenum, isize, u32, u64);
    }
}

/// It must outlive its buffer: llvmpipe 22 unmaps the memory when this is deleted.
#[derive(Clone, Copy)]
pub struct MemoryObject(u32);

impl ShareGroup {
    /// The GPU whose memory GL can import, if that is known. An error says why it imports none.
    pub fn importing_gpu(&self) -> std::result::Result<Option<PciAddress>, &'static str> {
        if !self.capabilities().memory_object_fd {
            return Err("the GL driver has no GL_EXT_memory_object_fd");
        }
        let quirks = self.quirks();
        if !quirks.imports_memory {
            return Err("the GL driver is not known to import another driver's memory");
        }
        // Without the interop interface nothing tells the address, under GLX at least.
        let by_elimination = || match quirks.exports_host_memory {
            true => None,
            false => PciAddress::of_only_gpu(INTEL),
        };
        Ok(self.pci_address().or_else(by_elimination))
    }
}

impl Hidden<'_> {
    /// A buffer of our own on the first `size` bytes of `memory`, which must be that of
    /// [`ShareGroup::importing_gpu`].
    pub fn import_buffer(&self, memory: &DmaBuf, size: usize) -> Result<(Object, MemoryObject)> {
        let functions = self.memory_functions()?;
        let mut name = 0;
        // SAFETY: the context is current, and one name is asked for.
        unsafe { (functions.glCreateMemoryObjectsEXT)(1, &mut name) };
        self.check("make a memory object")?;
        let object = MemoryObject(name);
        self.import_memory(&functions, object, memory)
            .and_then(|()| self.buffer_on(&functions, object, size))
            .map(|buffer| (buffer, object))
            .inspect_err(|_| self.delete_memory(object))
    }

    pub fn delete_memory(&self, object: MemoryObject) {
        if let Ok(functions) = self.memory_functions() {
            // SAFETY: the context is current, and one name is given.
            unsafe { (functions.glDeleteMemoryObjectsEXT)(1, &object.0) };
        }
    }

    fn memory_functions(&self) -> Result<MemoryFunctions> {
        let window_system = &self.group.binding.window_system;
        // SAFETY: the window system gives null or the function of that name.
        unsafe { MemoryFunctions::load(|name| window_system.function(name)) }
            .map_err(|name| fault!(Operation, "the GL driver has no {name}"))
    }

    fn import_memory(
        &self,
        functions: &MemoryFunctions,
        object: MemoryObject,
        memory: &DmaBuf,
    ) -> Result<()> {
        let duplicate = || {
            let copy = memory.duplicate();
            copy.map_err(|error| fault!(Resources, "a DMA-BUF could not be duplicated: {error}"))
        };
        let fd = duplicate()?.into_fd();
        // Mesa reports no failure of the import, and on xe iris needs one more descriptor for it.
        drop(duplicate()?);
        let kind = GL_HANDLE_TYPE_OPAQUE_FD_EXT;
        // SAFETY: the context is current, and the descriptor is open.
        unsafe { (functions.glImportMemoryFdEXT)(object.0, memory.size(), kind, fd.as_raw_fd()) };
        self.check("import the device's memory")?;
        let _now_owned_by_gl = fd.into_raw_fd();
        Ok(())
    }

    fn buffer_on(
        &self,
        functions: &MemoryFunctions,
        object: MemoryObject,
        size: usize,
    ) -> Result<Object> {
        let naming = self.group.capabilities().naming;
        let buffer = Object::new(Target::BUFFER, naming.lasting_buffer_name(self.gl));
        let bound = self.bind_buffer(GL_COPY_WRITE_BUFFER, buffer.name);
        // SAFETY: the context is current, and no pointer is passed.
        unsafe {
            (functions.glBufferStorageMemEXT)(GL_COPY_WRITE_BUFFER, size as isize, object.0, 0)
        };
        drop(bound);
        self.keep(buffer, self.check("make a buffer on the device's memory"))
    }
}
