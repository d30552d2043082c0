//! Buffers, textures, renderbuffers, framebuffers and fences. Methods leave their object bound.

use std::ptr;

use bytemuck::Pod;

use super::raw as gl;

fn generate(function: unsafe fn(i32, *mut u32)) -> u32 {
    let mut name = 0;
    // SAFETY: there is room for one name.
    unsafe { function(1, &raw mut name) };
    name
}

/// Bound to `GL_ARRAY_BUFFER`.
#[derive(Debug)]
pub struct Buffer {
    pub name: u32,
}

impl Buffer {
    /// A buffer with no data store.
    pub fn empty() -> Self {
        let buffer = Self {
            name: generate(gl::GenBuffers),
        };
        buffer.bind();
        buffer
    }

    pub fn new<T: Pod>(values: &[T]) -> Self {
        let buffer = Self::empty();
        buffer.respecify(values);
        buffer
    }

    /// Immutable storage with these `glBufferStorage` flags.
    pub fn with_storage<T: Pod>(values: &[T], flags: u32) -> Self {
        let buffer = Self::empty();
        // SAFETY: the size is the slice's.
        unsafe {
            gl::BufferStorage(
                gl::ARRAY_BUFFER,
                size_of_val(values) as isize,
                values.as_ptr().cast(),
                flags,
            )
        };
        buffer
    }

    pub fn bind(&self) {
        // SAFETY: GL checks the name.
        unsafe { gl::BindBuffer(gl::ARRAY_BUFFER, self.name) }
    }

    /// `glBufferData`.
    pub fn respecify<T: Pod>(&self, values: &[T]) {
        self.bind();
        let size = size_of_val(values) as isize;
        // SAFETY: the size is the slice's.
        unsafe {
            gl::BufferData(
                gl::ARRAY_BUFFER,
                size,
                values.as_ptr().cast(),
                gl::DYNAMIC_DRAW,
            )
        }
    }

    /// `glBufferSubData`, from `offset` bytes in.
    pub fn write<T: Pod>(&self, offset: usize, values: &[T]) {
        self.bind();
        let size = size_of_val(values) as isize;
        // SAFETY: the size is the slice's.
        unsafe {
            gl::BufferSubData(
                gl::ARRAY_BUFFER,
                offset as isize,
                size,
                values.as_ptr().cast(),
            )
        }
    }

    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.bind();
        let mut size = 0;
        // SAFETY: the answer is one number.
        unsafe { gl::GetBufferParameteri64v(gl::ARRAY_BUFFER, gl::BUFFER_SIZE, &raw mut size) };
        let mut values = vec![T::zeroed(); size as usize / size_of::<T>()];
        let (size, out) = (size_of_val(&values[..]), values.as_mut_ptr().cast::<u8>());
        // SAFETY: there is room for `size` bytes, and a map that is not null holds as many.
        unsafe {
            if super::is_es() {
                let map = gl::MapBufferRange(gl::ARRAY_BUFFER, 0, size as isize, gl::MAP_READ_BIT);
                assert!(!map.is_null(), "GL cannot map the buffer");
                ptr::copy_nonoverlapping(map.cast(), out, size);
                gl::UnmapBuffer(gl::ARRAY_BUFFER);
            } else {
                gl::GetBufferSubData(gl::ARRAY_BUFFER, 0, size as isize, out.cast());
            }
        }
        values
    }

    pub fn delete(self) {
        // SAFETY: the list holds one name.
        unsafe { gl::DeleteBuffers(1, &self.name) }
    }
}

/// How texels lie in host memory: the `format` and `type` of `glTexImage2D`, tightly packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub format: u32,
    pub kind: u32,
    /// The size of a texel.
    pub bytes: usize,
}

impl Transfer {
    pub const RGBA8: Self = Self::new(gl::RGBA, gl::UNSIGNED_BYTE, 4);

    pub const fn new(format: u32, kind: u32, bytes: usize) -> Self {
        Self {
            format,
            kind,
            bytes,
        }
    }

    fn size_of(self, size: [usize; 3]) -> usize {
        self.bytes * size.iter().product::<usize>()
    }
}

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
        if ![gl::TEXTURE_BUFFER, gl::TEXTURE_2D_MULTISAMPLE].contains(&target) {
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

    fn dimensions(&self) -> usize {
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
        if super::is_es() {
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

/// Has `read` write `size` tightly packed bytes.
fn packed<T: Pod>(size: usize, read: impl FnOnce(*mut std::ffi::c_void)) -> Vec<T> {
    let mut values = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
    // SAFETY: no memory is passed.
    unsafe { gl::PixelStorei(gl::PACK_ALIGNMENT, 1) };
    read(values.as_mut_ptr().cast());
    values
}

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

/// A `GLsync`.
#[derive(Debug)]
pub struct Fence(usize);

impl Fence {
    /// A fence behind the current context's work so far. It is not flushed.
    pub fn insert() -> Self {
        // SAFETY: no memory is passed.
        Self(unsafe { gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0) } as usize)
    }

    pub fn raw(&self) -> gl::types::GLsync {
        self.0 as _
    }

    pub fn delete(self) {
        // SAFETY: GL checks the handle.
        unsafe { gl::DeleteSync(self.raw()) }
    }
}
