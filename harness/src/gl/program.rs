//! Shader programs.

use std::ffi::CString;
use std::ptr;

use super::raw as gl;
use crate::Result;

/// Covers the viewport with one triangle and needs no vertex buffer.
const COVER: &str = "void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}";

#[derive(Debug)]
pub struct Program {
    pub name: u32,
}

impl Program {
    /// Compiles and links the stages, and makes the program current. A source without a `#version`
    /// line gets GLSL 4.30, or 3.10 ES with high precision.
    pub fn new(stages: &[(u32, &str)]) -> Result<Self> {
        // SAFETY: every source ends in a NUL, and the log has the room stated.
        unsafe {
            let name = gl::CreateProgram();
            let mut log = String::new();
            for (stage, source) in stages {
                let (shader, source) = (gl::CreateShader(*stage), CString::new(versioned(source))?);
                gl::ShaderSource(shader, 1, &source.as_ptr(), ptr::null());
                gl::CompileShader(shader);
                log += &info_log(gl::GetShaderInfoLog, shader);
                gl::AttachShader(name, shader);
                gl::DeleteShader(shader);
            }
            gl::LinkProgram(name);
            let mut linked = 0;
            gl::GetProgramiv(name, gl::LINK_STATUS, &raw mut linked);
            if linked == 0 {
                log += &info_log(gl::GetProgramInfoLog, name);
                return Err(format!("the shaders do not link: {log}").into());
            }
            gl::UseProgram(name);
            Ok(Self { name })
        }
    }

    /// A program for [`Self::cover`].
    pub fn fragment(source: &str) -> Result<Self> {
        Self::new(&[(gl::VERTEX_SHADER, COVER), (gl::FRAGMENT_SHADER, source)])
    }

    /// Sets an `int` uniform.
    pub fn set(&self, uniform: &std::ffi::CStr, value: i32) {
        // SAFETY: the name ends in a NUL.
        unsafe {
            gl::UseProgram(self.name);
            gl::Uniform1i(gl::GetUniformLocation(self.name, uniform.as_ptr()), value);
        }
    }

    /// Draws one triangle with no vertex buffer. With [`Self::fragment`] it covers the viewport.
    pub fn cover(&self) {
        // SAFETY: an empty vertex array reads no memory.
        unsafe {
            let mut array = 0;
            gl::GenVertexArrays(1, &raw mut array);
            gl::BindVertexArray(array);
            gl::UseProgram(self.name);
            gl::DrawArrays(gl::TRIANGLES, 0, 3);
            gl::DeleteVertexArrays(1, &array);
        }
    }
}

fn versioned(source: &str) -> String {
    if source.trim_start().starts_with("#version") {
        source.trim_start().to_owned()
    } else if super::is_es() {
        format!("#version 310 es\nprecision highp float;\nprecision highp int;\n{source}")
    } else {
        format!("#version 430\n{source}")
    }
}

fn info_log(get: unsafe fn(u32, i32, *mut i32, *mut gl::types::GLchar), name: u32) -> String {
    let (mut log, mut length) = ([0u8; 4096], 0);
    // SAFETY: the log has the room stated.
    unsafe {
        get(
            name,
            log.len() as i32,
            &raw mut length,
            log.as_mut_ptr().cast(),
        )
    };
    String::from_utf8_lossy(&log[..length as usize]).into_owned()
}
