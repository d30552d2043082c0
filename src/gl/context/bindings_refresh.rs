//! Keeps the application's bindings good across an export that moves an object's storage.

use crate::gl::Current;
use crate::gl::sys::*;

/// Each indexed target: itself, the queries for what is bound, from where and how much, and the
/// query for the number of its indices.
const INDEXED: [[GLenum; 5]; 3] = [
    [
        GL_UNIFORM_BUFFER,
        GL_UNIFORM_BUFFER_BINDING,
        GL_UNIFORM_BUFFER_START,
        GL_UNIFORM_BUFFER_SIZE,
        GL_MAX_UNIFORM_BUFFER_BINDINGS,
    ],
    [
        GL_SHADER_STORAGE_BUFFER,
        GL_SHADER_STORAGE_BUFFER_BINDING,
        GL_SHADER_STORAGE_BUFFER_START,
        GL_SHADER_STORAGE_BUFFER_SIZE,
        GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS,
    ],
    [
        GL_ATOMIC_COUNTER_BUFFER,
        GL_ATOMIC_COUNTER_BUFFER_BINDING,
        GL_ATOMIC_COUNTER_BUFFER_START,
        GL_ATOMIC_COUNTER_BUFFER_SIZE,
        GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS,
    ],
];

impl Current<'_> {
    /// Makes the same bindings again, so that the driver looks their storage up anew.
    pub(in crate::gl) fn refresh_bindings(&self) {
        let (bound, mut other) = (self.gl.integer(GL_VERTEX_ARRAY_BINDING) as u32, 0);
        self.gl.glGenVertexArrays(1, &mut other);
        self.gl.glBindVertexArray(other);
        self.gl.glBindVertexArray(bound);
        self.gl.glDeleteVertexArrays(1, &other);

        // In a share group, binding any texture has Mesa look at every sampler and image unit.
        for (target, query) in [
            (GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D),
            (GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP),
        ] {
            let bound = self.gl.integer(query) as u32;
            if bound == 0 || self.gl.glIsTexture(bound) != 0 {
                self.gl.glBindTexture(target, bound);
            }
        }
        let targets = if self.group.capabilities().storage_buffers {
            INDEXED.len()
        } else {
            1
        };
        INDEXED[..targets]
            .iter()
            .for_each(|target| self.refresh_indexed(*target));
    }

    /// Changing one index has Mesa look at them all, but it ignores a binding that changes nothing.
    fn refresh_indexed(&self, [target, binding, start, size, count]: [GLenum; 5]) {
        let gl = self.gl;
        let ask = |name, index| {
            let mut value = 0;
            gl.glGetInteger64i_v(name, index, &mut value);
            value
        };
        let mut bound =
            (0..gl.integer(count) as u32).map(|index| (index, ask(binding, index) as u32));
        let Some((index, buffer)) = bound.find(|(_, buffer)| gl.glIsBuffer(*buffer) != 0) else {
            return;
        };
        let (general, start, size) = (
            gl.integer(binding) as u32,
            ask(start, index),
            ask(size, index),
        );
        if general != 0 && gl.glIsBuffer(general) == 0 {
            return; // Deleted by another context, so it could not be bound again.
        }
        gl.glBindBufferBase(target, index, 0);
        match size {
            0 => gl.glBindBufferBase(target, index, buffer),
            _ => gl.glBindBufferRange(target, index, buffer, start as isize, size as isize),
        }
        gl.glBindBuffer(target, general);
    }
}
