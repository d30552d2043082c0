//! Textures of every target.

use bytemuck::Pod;

use super::transfer::packed;
use super::{Buffer, Framebuffer, Transfer, generate};
use crate::gl::{is_es, raw as gl};

/// Sizes are as in an OpenCL region: layers follow the last dimension, and the rest is 1.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub name: u32,
    /// As given to OpenCL: for a cube map, one face.
    pub target: u32,
}

impl Texture {
    /// A texture with no image, and nearest filters so that one level will complete it.
    pub fn empty(target: u32) -> Self {
        let texture = Self {
            name: generate(gl::GenTextures),
            target,
        };
        texture.bind();
        let unfiltered = [
            gl::TEXTURE_BUFFER,
            gl::TEXTURE_2D_MULTISAMPLE,
            gl::TEXTURE_2D_MULTISAMPLE_ARRAY,
        ];
        if !unfiltered.contains(&target) {
            texture.set(gl::TEXTURE_MIN_FILTER, gl::NEAREST as i32);
            texture.set(gl::TEXTURE_MAG_FILTER, gl::NEAREST as i32);
        }
        texture
    }

    /// A one-level `GL_RGBA8` 2D texture.
    pub fn rgba8<T: Pod>(width: usize, height: usize, texels: &[T]) -> Self {
        let texture = Self::empty(gl::TEXTURE_2D);
        texture.define(0, gl::RGBA8, [width, height, 1], Transfer::RGBA8, texels);
        texture
    }

    /// Immutable storage, with undefined contents.
    pub fn with_storage(target: u32, internal_format: u32, size: [usize; 3], levels: i32) -> Self {
        let texture = Self::empty(target);
        let [width, height, depth] = size.map(|n| n as i32);
        let target = texture.binding();
        // SAFETY: no memory is passed.
        unsafe {
            match texture.dimensions() {
                1 => gl::TexStorage1D(target, levels, internal_format, width),
                2 => gl::TexStorage2D(target, levels, internal_format, width, height),
                _ => gl::TexStorage3D(target, levels, internal_format, width, height, depth),
            }
        }
        texture
    }

    pub fn over_buffer(buffer: &Buffer, internal_format: u32) -> Self {
        let texture = Self::empty(gl::TEXTURE_BUFFER);
        // SAFETY: GL checks the name.
        unsafe { gl::TexBuffer(gl::TEXTURE_BUFFER, internal_format, buffer.name) };
        texture
    }

    /// The target to bind to.
    pub fn binding(&self) -> u32 {
        match self.target {
            gl::TEXTURE_CUBE_MAP_POSITIVE_X..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z => {
                gl::TEXTURE_CUBE_MAP
            }
            target => target,
        }
    }

    pub(super) fn dimensions(&self) -> usize {
        match self.target {
            gl::TEXTURE_1D => 1,
            gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D | gl::TEXTURE_CUBE_MAP_ARRAY => 3,
            _ => 2,
        }
    }

    pub fn bind(&self) {
        // SAFETY: GL checks the name.
        unsafe { gl::BindTexture(self.binding(), self.name) }
    }

    /// `glTexParameteri`.
    pub fn set(&self, name: u32, value: i32) {
        self.bind();
        // SAFETY: no memory is passed.
        unsafe { gl::TexParameteri(self.binding(), name, value) }
    }

    /// The size of a level.
    pub fn size(&self, level: i32) -> [usize; 3] {
        self.bind();
        [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT, gl::TEXTURE_DEPTH].map(|name| {
            let mut value = 0;
            // SAFETY: the answer is one number.
            unsafe { gl::GetTexLevelParameteriv(self.target, level, name, &raw mut value) };
            value as usize
        })
    }

    /// Checks that `texels` fill `size`, and readies GL to read them.
    fn source<T: Pod>(
        &self,
        size: [usize; 3],
        transfer: Transfer,
        texels: &[T],
    ) -> *const std::ffi::c_void {
        assert_eq!(size_of_val(texels), transfer.size_of(size));
        self.bind();
        // SAFETY: no memory is passed.
        unsafe { gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1) };
        texels.as_ptr().cast()
    }

    /// `glTexImage*`.
    pub fn define<T: Pod>(
        &self,
        level: i32,
        internal_format: u32,
        size: [usize; 3],
        transfer: Transfer,
        texels: &[T],
    ) {
        let data = self.source(size, transfer, texels);
        let [w, h, d] = size.map(|n| n as i32);
        let (Transfer { format, kind, .. }, internal) = (transfer, internal_format as i32);
        // SAFETY: `source` checked the length.
        unsafe {
            match self.dimensions() {
                1 => gl::TexImage1D(self.target, level, internal, w, 0, format, kind, data),
                2 => gl::TexImage2D(self.target, level, internal, w, h, 0, format, kind, data),
                _ => gl::TexImage3D(self.target, level, internal, w, h, d, 0, format, kind, data),
            }
        }
    }

    /// Replaces the contents of a whole level.
    pub fn write<T: Pod>(&self, level: i32, transfer: Transfer, texels: &[T]) {
        self.write_part(level, [0; 3], self.size(level), transfer, texels);
    }

    /// `glTexSubImage*`.
    pub fn write_part<T: Pod>(
        &self,
        level: i32,
        origin: [usize; 3],
        size: [usize; 3],
        transfer: Transfer,
        texels: &[T],
    ) {
        let data = self.source(size, transfer, texels);
        let [[x, y, z], [w, h, d]] = [origin, size].map(|three| three.map(|n| n as i32));
        let Transfer { format, kind, .. } = transfer;
        // SAFETY: `source` checked the length.
        unsafe {
            match self.dimensions() {
                1 => gl::TexSubImage1D(self.target, level, x, w, format, kind, data),
                2 => gl::TexSubImage2D(self.target, level, x, y, w, h, format, kind, data),
                _ => gl::TexSubImage3D(self.target, level, x, y, z, w, h, d, format, kind, data),
            }
        }
    }

    /// A whole level. On OpenGL ES the format must be one that can be rendered to.
    pub fn read<T: Pod>(&self, level: i32, transfer: Transfer) -> Vec<T> {
        let size = self.size(level);
        if is_es() {
            let layer = |layer| {
                let framebuffer = Framebuffer::of_layer(self, level, layer as i32);
                let texels = framebuffer.read::<T>([size[0], size[1]], transfer);
                framebuffer.delete();
                texels
            };
            return (0..size[2]).flat_map(layer).collect();
        }
        // SAFETY: there is room for the level.
        packed(transfer.size_of(size), |out| unsafe {
            gl::GetTexImage(self.target, level, transfer.format, transfer.kind, out);
        })
    }

    pub fn delete(self) {
        // SAFETY: the list holds one name.
        unsafe { gl::DeleteTextures(1, &self.name) }
    }
}
