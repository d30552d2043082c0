//! Copies between a GL buffer and host memory or another buffer.

use crate::gl::error::require;
use crate::gl::sys::*;
use crate::gl::{BufferRange, Hidden, Object, Result};

/// The most that goes through a private buffer at once.
const PIECE: usize = 4 << 20;

impl Hidden<'_> {
    /// To `offset` in one of our own buffers.
    pub fn copy_from_range(&self, from: &BufferRange, to: Object, offset: usize) -> Result<()> {
        self.copy_bytes((from.buffer, from.offset), (to.name, offset), from.size)
    }

    /// From `offset` in one of our own buffers.
    pub fn copy_to_range(&self, from: Object, to: &BufferRange, offset: usize) -> Result<()> {
        self.copy_bytes((from.name, offset), (to.buffer, to.offset), to.size)
    }

    /// All of one of our own buffers.
    pub fn range_of(&self, buffer: Object) -> Result<BufferRange> {
        self.describe_buffer(buffer.name)
    }

    /// Has the driver count the whole range as written, by copying each end onto itself.
    pub fn mark_written(&self, range: &BufferRange) -> Result<()> {
        let bounce = self.create_buffer_for(1, GL_STREAM_DRAW)?;
        let _bounce = self.delete_later(bounce);
        for end in [range.offset, range.offset + range.size - 1] {
            self.copy_bytes((range.buffer, end), (bounce.name, 0), 1)?;
            self.copy_bytes((bounce.name, 0), (range.buffer, end), 1)?;
        }
        self.finish()
    }

    fn copy_bytes(&self, from: (u32, usize), to: (u32, usize), size: usize) -> Result<()> {
        let _from = self.bind_buffer(GL_COPY_READ_BUFFER, from.0);
        let _to = self.bind_buffer(GL_COPY_WRITE_BUFFER, to.0);
        self.gl.glCopyBufferSubData(
            GL_COPY_READ_BUFFER,
            GL_COPY_WRITE_BUFFER,
            from.1 as isize,
            to.1 as isize,
            size as isize,
        );
        self.check("copy a buffer")
    }

    /// Reads as much as `bytes` holds.
    pub fn read_range(&self, range: &BufferRange, bytes: &mut [u8]) -> Result<()> {
        check_length(range, bytes)?;
        if !self.group.is_es() {
            let _bound = self.bind_buffer(GL_COPY_READ_BUFFER, range.buffer);
            // SAFETY: `bytes` has room for what is asked.
            unsafe {
                self.gl.glGetBufferSubData(
                    GL_COPY_READ_BUFFER,
                    range.offset as isize,
                    bytes.len() as isize,
                    bytes.as_mut_ptr().cast(),
                )
            };
            return self.check("read a buffer");
        }
        // OpenGL ES only maps, and the application's buffer may be mapped already or unmappable.
        let bounce = self.create_buffer_for(bytes.len().min(PIECE), GL_STREAM_READ)?;
        let _bounce = self.delete_later(bounce);
        for (index, piece) in bytes.chunks_mut(PIECE).enumerate() {
            self.copy_bytes(
                (range.buffer, range.offset + index * PIECE),
                (bounce.name, 0),
                piece.len(),
            )?;
            let _bound = self.bind_buffer(GL_COPY_READ_BUFFER, bounce.name);
            let mapped = self.gl.glMapBufferRange(
                GL_COPY_READ_BUFFER,
                0,
                piece.len() as isize,
                GL_MAP_READ_BIT,
            );
            require!(!mapped.is_null(), Resources, "GL could not map a buffer");
            // SAFETY: the mapping is as long as the piece.
            unsafe {
                piece
                    .as_mut_ptr()
                    .copy_from_nonoverlapping(mapped.cast(), piece.len())
            };
            self.gl.glUnmapBuffer(GL_COPY_READ_BUFFER);
        }
        self.check("read a buffer")
    }

    pub fn write_range(&self, range: &BufferRange, bytes: &[u8]) -> Result<()> {
        check_length(range, bytes)?;
        if range.takes_uploads {
            // One upload of a whole buffer lets the driver replace its storage, unseen by the
            // bindings of other contexts.
            let (head, tail) = bytes.split_at(bytes.len() / 2);
            self.upload(range.buffer, range.offset, head)?;
            return self.upload(range.buffer, range.offset + head.len(), tail);
        }
        let bounce = self.create_buffer_for(bytes.len().min(PIECE), GL_STREAM_DRAW)?;
        let _bounce = self.delete_later(bounce);
        bytes
            .chunks(PIECE)
            .enumerate()
            .try_for_each(|(index, piece)| {
                self.upload(bounce.name, 0, piece)?;
                self.copy_bytes(
                    (bounce.name, 0),
                    (range.buffer, range.offset + index * PIECE),
                    piece.len(),
                )
            })
    }

    fn upload(&self, buffer: u32, offset: usize, bytes: &[u8]) -> Result<()> {
        let _bound = self.bind_buffer(GL_COPY_WRITE_BUFFER, buffer);
        // SAFETY: `bytes` holds what is stated.
        unsafe {
            self.gl.glBufferSubData(
                GL_COPY_WRITE_BUFFER,
                offset as isize,
                bytes.len() as isize,
                bytes.as_ptr().cast(),
            )
        };
        self.check("write a buffer")
    }
}

fn check_length(range: &BufferRange, bytes: &[u8]) -> Result<()> {
    require!(
        bytes.len() <= range.size,
        Operation,
        "{} bytes are more than the {} of buffer {}",
        bytes.len(),
        range.size,
        range.buffer
    );
    Ok(())
}
