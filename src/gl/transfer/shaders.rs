//! The hidden context's compute shaders, each compiled when it is first needed.

use std::collections::HashMap;

use crate::gl::context::hidden::Undo;
use crate::gl::error::fault;
use crate::gl::sys::*;
use crate::gl::{Hidden, Result, ShareGroup};
use crate::lock::Mutex;

/// The `local_size_x` of every shader.
const GROUP_WIDTH: usize = 64;
/// The most work groups on one axis that every GL takes.
pub(super) const MOST_GROUPS: usize = 65535;

/// Program names by source. Only the hidden context's thread adds to them.
#[derive(Default)]
pub struct Shaders(Mutex<HashMap<String, u32>>);

impl Shaders {
    pub fn close(&self, group: &ShareGroup) {
        let programs = std::mem::take(&mut *self.0.lock());
        for program in programs.into_values() {
            // If the display has gone, so has the program.
            let _ = group.call(|hidden| {
                hidden.gl.glDeleteProgram(program);
                Ok(())
            });
        }
    }
}

impl Hidden<'_> {
    /// Runs a shader once for each texel of `size`, on whatever is bound. `uniforms` are its
    /// `uvec4`s from location 0 on. Every later command sees what it wrote.
    pub(super) fn compute(
        &self,
        source: String,
        uniforms: &[[u32; 4]],
        [width, height, depth]: [usize; 3],
    ) -> Result<()> {
        let gl = self.gl;
        gl.glUseProgram(self.program(source)?);
        let _program = Undo(move || gl.glUseProgram(0));
        for (location, [x, y, z, w]) in (0..).zip(uniforms.iter().copied()) {
            gl.glUniform4ui(location, x, y, z, w);
        }
        let groups = width.div_ceil(GROUP_WIDTH);
        gl.glDispatchCompute(groups as u32, height as u32, depth as u32);
        gl.glMemoryBarrier(GL_ALL_BARRIER_BITS);
        self.check("run a shader")
    }

    fn program(&self, source: String) -> Result<u32> {
        let programs = &self.group.shaders.0;
        if let Some(program) = programs.lock().get(&source) {
            return Ok(*program);
        }
        let (gl, text) = (self.gl, format!("#version 430\n{source}\0"));
        let strings = [text.as_ptr().cast()];
        // SAFETY: there is one string, and it ends with a zero.
        let program = unsafe { gl.glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, strings.as_ptr()) };
        let mut is_linked = 0;
        gl.glGetProgramiv(program, GL_LINK_STATUS, &mut is_linked);
        if is_linked == 0 {
            gl.glDeleteProgram(program);
            self.check("build a shader")?;
            return Err(fault!(Operation, "GL could not build a compute shader"));
        }
        programs.lock().insert(source, program);
        Ok(program)
    }
}
