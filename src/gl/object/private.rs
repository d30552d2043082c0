//! GL objects of our own.

use std::ptr::null;

use super::names::NameSpace;
use crate::gl::context::hidden::Undo;
use crate::gl::sys::*;
use crate::gl::{Format, Hidden, Kind, Object, Result, Target};

impl Hidden<'_> {
    /// A buffer for the GPU to copy to and from.
    pub fn create_buffer(&self, size: usize) -> Result<Object> {
        let name = self
            .group
            .capabilities()
            .naming
            .lasting_buffer_name(self.gl);
        self.allocate(Object::new(Target::BUFFER, name), size, GL_DYNAMIC_COPY)
    }

    /// A buffer that is deleted within the job.
    pub(in crate::gl) fn create_buffer_for(&self, size: usize, usage: GLenum) -> Result<Object> {
        self.allocate(self.generate(Target::BUFFER), size, usage)
    }

    fn allocate(&self, buffer: Object, size: usize, usage: GLenum) -> Result<Object> {
        let bound = self.bind_buffer(GL_COPY_WRITE_BUFFER, buffer.name);
        // SAFETY: null asks for storage without contents.
        unsafe {
            self.gl
                .glBufferData(GL_COPY_WRITE_BUFFER, size as isize, null(), usage)
        };
        drop(bound);
        self.keep(buffer, self.check("make a buffer"))
    }

    /// A texture or renderbuffer.
    pub fn create_image(
        &self,
        target: Target,
        format: Format,
        size: [usize; 3],
        levels: u32,
    ) -> Result<Object> {
        self.create_image_as(target, format.internal(), size, levels)
    }

    /// The same in any sized internal format.
    pub(in crate::gl) fn create_image_as(
        &self,
        target: Target,
        internal: GLenum,
        size: [usize; 3],
        levels: u32,
    ) -> Result<Object> {
        let gl = self.gl;
        let image = self.generate(target);
        let name = target.bind_name;
        let levels = levels as i32;
        let [width, height, depth] = size.map(|length| length as i32);
        if target.kind == Kind::Renderbuffer {
            gl.glBindRenderbuffer(name, image.name);
            gl.glRenderbufferStorage(name, internal, width, height);
            gl.glBindRenderbuffer(name, 0);
        } else {
            gl.glBindTexture(name, image.name);
            gl.glTexParameteri(name, GL_TEXTURE_MIN_FILTER, GL_NEAREST as i32);
            gl.glTexParameteri(name, GL_TEXTURE_MAG_FILTER, GL_NEAREST as i32);
            match target.kind.axes() {
                1 => gl.glTexStorage1D(name, levels, internal, width),
                2 => gl.glTexStorage2D(name, levels, internal, width, height),
                _ => gl.glTexStorage3D(name, levels, internal, width, height, depth),
            }
            gl.glBindTexture(name, 0);
        }
        self.keep(image, self.check("make a private image"))
    }

    pub fn delete(&self, object: Object) {
        name_space(object.target).delete(self.gl, object.name);
    }

    pub(in crate::gl) fn delete_later(&self, object: Object) -> Undo<impl FnMut()> {
        Undo(move || self.delete(object))
    }

    /// Binds a new framebuffer that has one layer of `object` at `point`.
    pub(in crate::gl) fn framebuffer(
        &self,
        side: GLenum,
        point: GLenum,
        object: Object,
        layer: usize,
    ) -> Undo<impl FnMut()> {
        let gl = self.gl;
        let Object {
            target,
            name,
            level,
        } = object;
        let framebuffer = self.name_in(NameSpace::Framebuffers);
        gl.glBindFramebuffer(side, framebuffer);
        match target.kind {
            Kind::Renderbuffer => gl.glFramebufferRenderbuffer(side, point, GL_RENDERBUFFER, name),
            Kind::Texture1d => gl.glFramebufferTexture1D(side, point, target.name, name, level),
            Kind::Texture2d => gl.glFramebufferTexture2D(side, point, target.name, name, level),
            _ => gl.glFramebufferTextureLayer(side, point, name, level, layer as i32),
        }
        if point != GL_COLOR_ATTACHMENT0 {
            match side {
                GL_READ_FRAMEBUFFER => gl.glReadBuffer(GL_NONE),
                _ => gl.glDrawBuffers(1, &GL_NONE),
            }
        }
        Undo(move || NameSpace::Framebuffers.delete(gl, framebuffer))
    }

    /// An object that exists once it has been bound.
    pub(in crate::gl) fn generate(&self, target: Target) -> Object {
        Object::new(target, self.name_in(name_space(target)))
    }

    fn name_in(&self, space: NameSpace) -> u32 {
        self.group.capabilities().naming.name(self.gl, space)
    }

    pub(in crate::gl) fn keep(&self, object: Object, outcome: Result<()>) -> Result<Object> {
        outcome
            .map(|()| object)
            .inspect_err(|_| self.delete(object))
    }
}

fn name_space(target: Target) -> NameSpace {
    match target.kind {
        Kind::Buffer => NameSpace::Buffers,
        Kind::Renderbuffer => NameSpace::Renderbuffers,
        _ => NameSpace::Textures,
    }
}
