//! Renderbuffers and framebuffers.

use bytemuck::Pod;

use super::transfer::packed;
use super::{Texture, Transfer, generate};
use crate::gl::raw as gl;

#[derive(Debug)]
pub struct Renderbuffer {
    pub name: u32,
}

impl Renderbuffer {
    pub fn new(internal_format: u32, width: usize, height: usize) -> Self {
        Self::multisampled(internal_format, width, height, 0)
    }

    pub fn multisampled(internal_format: u32, width: usize, height: usize, samples: i32) -> Self {
        let name = generate(gl::GenRenderbuffers);
        // SAFETY: no memory is passed.
        unsafe {
            gl::BindRenderbuffer(gl::RENDERBUFFER, name);
            gl::RenderbufferStorageMultisample(
                gl::RENDERBUFFER,
                samples,
                internal_format,
                width as i32,
                height as i32,
            );
        }
        Self { name }
    }

    pub fn delete(self) {
        // SAFETY: the list holds one name.
        unsafe { gl::DeleteRenderbuffers(1, &self.name) }
    }
}

/// A framebuffer with one colour attachment.
#[derive(Debug)]
pub struct Framebuffer {
    pub name: u32,
}

impl Framebuffer {
    /// A framebuffer with nothing attached.
    pub fn empty() -> Self {
        let framebuffer = Self {
            name: generate(gl::GenFramebuffers),
        };
        framebuffer.bind();
        framebuffer
    }

    /// Draws to level 0 of `texture`, and sets the viewport to cover it.
    pub fn of(texture: &Texture) -> Self {
        let [width, height, _] = texture.size(0);
        // SAFETY: no memory is passed.
        unsafe { gl::Viewport(0, 0, width as i32, height as i32) };
        Self::of_layer(texture, 0, 0)
    }

    pub fn of_layer(texture: &Texture, level: i32, layer: i32) -> Self {
        let framebuffer = Self::empty();
        let (to, colour) = (gl::FRAMEBUFFER, gl::COLOR_ATTACHMENT0);
        // SAFETY: no memory is passed.
        unsafe {
            match texture.dimensions() {
                2 => gl::FramebufferTexture2D(to, colour, texture.target, texture.name, level),
                _ => gl::FramebufferTextureLayer(to, colour, texture.name, level, layer),
            }
        }
        framebuffer
    }

    pub fn of_renderbuffer(renderbuffer: &Renderbuffer) -> Self {
        let framebuffer = Self::empty();
        // SAFETY: no memory is passed.
        unsafe {
            gl::FramebufferRenderbuffer(
                gl::FRAMEBUFFER,
                gl::COLOR_ATTACHMENT0,
                gl::RENDERBUFFER,
                renderbuffer.name,
            )
        };
        framebuffer
    }

    pub fn bind(&self) {
        // SAFETY: GL checks the name.
        unsafe { gl::BindFramebuffer(gl::FRAMEBUFFER, self.name) }
    }

    pub fn clear(&self, colour: [f32; 4]) {
        self.bind();
        // SAFETY: a colour is four numbers.
        unsafe { gl::ClearBufferfv(gl::COLOR, 0, colour.as_ptr()) }
    }

    pub fn read<T: Pod>(&self, [width, height]: [usize; 2], transfer: Transfer) -> Vec<T> {
        self.bind();
        // SAFETY: there is room for the rectangle.
        packed(transfer.size_of([width, height, 1]), |out| unsafe {
            gl::ReadPixels(
                0,
                0,
                width as i32,
                height as i32,
                transfer.format,
                transfer.kind,
                out,
            );
        })
    }

    pub fn delete(self) {
        // SAFETY: the list holds one name.
        unsafe { gl::DeleteFramebuffers(1, &self.name) }
    }
}
