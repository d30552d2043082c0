//! Buffer objects.

use std::ptr;

use bytemuck::Pod;

use super::generate;
use crate::gl::{is_es, raw as gl};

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
            if is_es() {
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
