//! Texels in host memory.

use bytemuck::Pod;

use crate::gl::raw as gl;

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

    pub(super) fn size_of(self, size: [usize; 3]) -> usize {
        self.bytes * size.iter().product::<usize>()
    }
}

/// Has `read` write `size` tightly packed bytes.
pub(super) fn packed<T: Pod>(size: usize, read: impl FnOnce(*mut std::ffi::c_void)) -> Vec<T> {
    let mut values = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
    // SAFETY: no memory is passed.
    unsafe { gl::PixelStorei(gl::PACK_ALIGNMENT, 1) };
    read(values.as_mut_ptr().cast());
    values
}
