//! GL objects of our own.

use std::ptr::null;

use crate::gl::context::hidden::Undo;
use crate::gl::sys::*;
use crate::gl::{Format, Hidden, Kind, Object, Result, Target};

impl Hidden<'_> {
    /// A buffer for the GPU to copy to and from.
    pub fn create_buffer(&self, size: usize) -> Result<Object> {
        self.create_buffer_for(size, GL_DYNAMIC_COPY)
    }

    pub(in crate::gl) fn create_buffer_for(&self, size: usize, usage: GLenum) -> Result<Object> {
        let buffer = self.generate(Target::BUFFER);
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
        let (gl, image) = (self.gl, self.generate(target));
        let (name, levels, internal) = (target.bind_name, levels as i32, format.internal());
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
        match object.target.kind {
            Kind::Buffer => self.gl.glDeleteBuffers(1, &object.name),
            Kind::Renderbuffer => self.gl.glDeleteRenderbuffers(1, &object.name),
            _ => self.gl.glDeleteTextures(1, &object.name),
        }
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
        let (
            gl,
            Object {
                target,
                name,
                level,
            },
        ) = (self.gl, object);
        let mut framebuffer = 0;
        gl.glGenFramebuffers(1, &mut framebuffer);
        gl.glBindFramebuffer(side, framebuffer);
        match target.kind {
            Kind::Renderbuffer => gl.glFramebufferRenderbuffer(side, point, GL_RENDERBUFFER, name),
            Kind::Texture2d => gl.glFramebufferTexture2D(side, point, target.name, name, level),
            _ => gl.glFramebufferTextureLayer(side, point, name, level, layer as i32),
        }
        if point != GL_COLOR_ATTACHMENT0 {
            match side {
                GL_READ_FRAMEBUFFER => gl.glReadBuffer(GL_NONE),
                _ => gl.glDrawBuffers(1, &GL_NONE),
            }
        }
        Undo(move || gl.glDeleteFramebuffers(1, &framebuffer))
    }

    pub(in crate::gl) fn generate(&self, target: Target) -> Object {
        let mut name = 0;
        match target.kind {
            Kind::Buffer => self.gl.glGenBuffers(1, &mut name),
            Kind::Renderbuffer => self.gl.glGenRenderbuffers(1, &mut name),
            _ => self.gl.glGenTextures(1, &mut name),
        }
        Object::new(target, name)
    }

    pub(in crate::gl) fn keep(&self, object: Object, outcome: Result<()>) -> Result<Object> {
        outcome
            .map(|()| object)
            .inspect_err(|_| self.delete(object))
    }
}
