//! Makes a context's bindings again, so that the driver looks at what is behind them anew.

use super::capabilities::Version;
use crate::gl::sys::*;
use crate::gl::{Current, Object};

/// Of the buffer that [`Current::refresh_render_targets`] takes.
pub const SCRATCH_SIZE: usize = 128;

/// A target with indexed bindings, and its queries.
struct Indexed {
    target: GLenum,
    binding: GLenum,
    start: GLenum,
    size: GLenum,
    count: GLenum,
}

const UNIFORM_BUFFERS: Indexed = Indexed {
    target: GL_UNIFORM_BUFFER,
    binding: GL_UNIFORM_BUFFER_BINDING,
    start: GL_UNIFORM_BUFFER_START,
    size: GL_UNIFORM_BUFFER_SIZE,
    count: GL_MAX_UNIFORM_BUFFER_BINDINGS,
};

const STORAGE_BUFFERS: Indexed = Indexed {
    target: GL_SHADER_STORAGE_BUFFER,
    binding: GL_SHADER_STORAGE_BUFFER_BINDING,
    start: GL_SHADER_STORAGE_BUFFER_START,
    size: GL_SHADER_STORAGE_BUFFER_SIZE,
    count: GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS,
};

const COUNTER_BUFFERS: Indexed = Indexed {
    target: GL_ATOMIC_COUNTER_BUFFER,
    binding: GL_ATOMIC_COUNTER_BUFFER_BINDING,
    start: GL_ATOMIC_COUNTER_BUFFER_START,
    size: GL_ATOMIC_COUNTER_BUFFER_SIZE,
    count: GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS,
};

impl Current<'_> {
    /// Vertex buffers, samplers, image units and indexed buffers.
    pub(in crate::gl) fn refresh_bindings(&self) {
        self.refresh_vertex_array();
        self.refresh_textures();
        self.refresh_indexed(&UNIFORM_BUFFERS);
        if Version::of(self.gl).reaches([4, 3], [3, 1]) {
            self.refresh_indexed(&STORAGE_BUFFERS);
            self.refresh_indexed(&COUNTER_BUFFERS);
        }
    }

    /// In a share group, binding any texture has Mesa look at every sampler and image unit.
    pub(super) fn refresh_textures(&self) {
        for (target, query) in [
            (GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D),
            (GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP),
        ] {
            let bound = self.gl.integer(query) as u32;
            if bound == 0 || self.gl.glIsTexture(bound) != 0 {
                self.gl.glBindTexture(target, bound);
            }
        }
    }

    /// iris copies buffers with its 3D pipeline, and sets up every render target again afterwards.
    pub(super) fn refresh_render_targets(&self, scratch: Object) {
        const HALF: isize = SCRATCH_SIZE as isize / 2;
        let gl = self.gl;
        // Each of these two targets is also the query for its binding.
        let restorable = [GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER]
            .into_iter()
            .map(|target| (target, gl.integer(target) as u32))
            .find(|(_, bound)| self.can_bind_again(*bound));
        if let Some((target, bound)) = restorable {
            gl.glBindBuffer(target, scratch.name);
            gl.glCopyBufferSubData(target, target, 0, HALF, HALF);
            gl.glBindBuffer(target, bound);
        }
    }

    fn refresh_vertex_array(&self) {
        let bound = self.gl.integer(GL_VERTEX_ARRAY_BINDING) as u32;
        let mut other = 0;
        self.gl.glGenVertexArrays(1, &mut other);
        self.gl.glBindVertexArray(other);
        self.gl.glBindVertexArray(bound);
        self.gl.glDeleteVertexArrays(1, &other);
    }

    /// Changing one index has Mesa look at them all, but it ignores a binding that changes nothing.
    fn refresh_indexed(&self, indexed: &Indexed) {
        let gl = self.gl;
        let ask = |name, index| {
            let mut value = 0;
            gl.glGetInteger64i_v(name, index, &mut value);
            value
        };
        let first_bound = (0..gl.integer(indexed.count) as u32)
            .map(|index| (index, ask(indexed.binding, index) as u32))
            .find(|(_, buffer)| *buffer != 0 && self.can_bind_again(*buffer));
        let general = gl.integer(indexed.binding) as u32;
        let Some((index, buffer)) = first_bound.filter(|_| self.can_bind_again(general)) else {
            return;
        };
        let start = ask(indexed.start, index) as isize;
        let size = ask(indexed.size, index) as isize;
        gl.glBindBufferBase(indexed.target, index, 0);
        match size {
            0 => gl.glBindBufferBase(indexed.target, index, buffer),
            _ => gl.glBindBufferRange(indexed.target, index, buffer, start, size),
        }
        gl.glBindBuffer(indexed.target, general);
    }

    /// False for a bound buffer that another context has deleted.
    fn can_bind_again(&self, buffer: u32) -> bool {
        buffer == 0 || self.gl.glIsBuffer(buffer) != 0
    }
}
