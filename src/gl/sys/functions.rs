//! The GL functions that zeglass calls.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

use super::{GLenum, GLsync};
use crate::gl::winsys::symbols::function_table;

/// The functions, on a thread that has a context current.
#[derive(Clone, Copy)]
pub struct Gl<'a> {
    functions: &'a Functions,
    this_thread: PhantomData<*const ()>,
}

impl<'a> Gl<'a> {
    /// # Safety
    /// A context stays current on this thread for as long as the result is used.
    pub unsafe fn new(functions: &'a Functions) -> Self {
        Self {
            functions,
            this_thread: PhantomData,
        }
    }

    pub fn integer(&self, name: GLenum) -> i32 {
        let mut value = 0;
        self.glGetIntegerv(name, &mut value);
        value
    }

    pub fn string(&self, name: GLenum) -> String {
        text(self.glGetString(name))
    }

    pub fn is_es(&self) -> bool {
        let version = self.glGetString(super::GL_VERSION);
        // SAFETY: GL's strings end with a zero.
        !version.is_null()
            && unsafe { CStr::from_ptr(version) }
                .to_bytes()
                .starts_with(b"OpenGL ES")
    }

    pub fn string_at(&self, name: GLenum, index: u32) -> String {
        text(self.glGetStringi(name, index))
    }
}

fn text(string: *const c_char) -> String {
    if string.is_null() {
        return String::new();
    }
    // SAFETY: GL's strings end with a zero and last as long as the context.
    unsafe { CStr::from_ptr(string) }
        .to_string_lossy()
        .into_owned()
}

macro_rules! functions {
    ($($(#[$unsafe:tt])? fn $name:ident($($arg:ident: $Arg:ty),*) $(-> $Return:ty)?;)*) => {
        function_table! { pub struct Functions { $($name($($Arg),*) $(-> $Return)?;)* } }

        impl Gl<'_> {$(
            #[inline]
            pub $($unsafe)? fn $name(&self, $($arg: $Arg),*) $(-> $Return)? {
                // SAFETY: a context is current, and GL checks every argument but a raw pointer.
                unsafe { (self.functions.$name)($($arg),*) }
            }
        )*}
    };
}

// Those that follow a raw pointer are unsafe. A query is only ever asked for a single value, and
// objects are made and deleted one at a time.
functions! {
    fn glGetError() -> GLenum;
    fn glFlush();
    fn glGetString(name: GLenum) -> *const c_char;
    fn glGetStringi(name: GLenum, index: u32) -> *const c_char;
    fn glGetIntegerv(name: GLenum, value: &mut i32);
    fn glGetInteger64i_v(name: GLenum, index: u32, value: &mut i64);
    fn glIsEnabled(capability: GLenum) -> u8;
    fn glEnable(capability: GLenum);
    fn glDisable(capability: GLenum);
    fn glPixelStorei(name: GLenum, value: i32);
    fn glClampColor(target: GLenum, clamp: GLenum);

    fn glFenceSync(condition: GLenum, flags: u32) -> GLsync;
    fn glIsSync(sync: GLsync) -> u8;
    fn glClientWaitSync(sync: GLsync, flags: u32, nanoseconds: u64) -> GLenum;
    fn glWaitSync(sync: GLsync, flags: u32, nanoseconds: u64);
    fn glGetSynciv(sync: GLsync, name: GLenum, count: i32, length: Option<&mut i32>,
        value: &mut i32);
    fn glDeleteSync(sync: GLsync);

    fn glGenQueries(count: i32, name: &mut u32);
    fn glDeleteQueries(count: i32, name: &u32);
    fn glBeginQuery(target: GLenum, name: u32);
    fn glEndQuery(target: GLenum);

    fn glGenBuffers(count: i32, name: &mut u32);
    fn glDeleteBuffers(count: i32, name: &u32);
    fn glIsBuffer(name: u32) -> u8;
    fn glBindBuffer(target: GLenum, name: u32);
    fn glBindBufferBase(target: GLenum, index: u32, name: u32);
    fn glBindBufferRange(target: GLenum, index: u32, name: u32, offset: isize, size: isize);
    fn glGetBufferParameteri64v(target: GLenum, name: GLenum, value: &mut i64);
    fn glGetNamedBufferParameteriv(buffer: u32, name: GLenum, value: &mut i32);
    fn glGetTextureParameteriv(texture: u32, name: GLenum, value: &mut i32);
    fn glGetTextureLevelParameteriv(texture: u32, level: i32, name: GLenum, value: &mut i32);
    fn glCopyBufferSubData(from: GLenum, to: GLenum, from_offset: isize, to_offset: isize,
        size: isize);
    fn glMapBufferRange(target: GLenum, offset: isize, size: isize, access: u32) -> *mut c_void;
    fn glUnmapBuffer(target: GLenum) -> u8;
    #[unsafe] fn glBufferData(target: GLenum, size: isize, data: *const c_void, usage: GLenum);
    #[unsafe] fn glBufferSubData(target: GLenum, offset: isize, size: isize, data: *const c_void);
    #[unsafe] fn glGetBufferSubData(target: GLenum, offset: isize, size: isize, data: *mut c_void);

    fn glGenVertexArrays(count: i32, name: &mut u32);
    fn glDeleteVertexArrays(count: i32, name: &u32);
    fn glBindVertexArray(name: u32);

    fn glGenTextures(count: i32, name: &mut u32);
    fn glDeleteTextures(count: i32, name: &u32);
    fn glIsTexture(name: u32) -> u8;
    fn glBindTexture(target: GLenum, name: u32);
    fn glTexParameteri(target: GLenum, name: GLenum, value: i32);
    fn glGetTexParameteriv(target: GLenum, name: GLenum, value: &mut i32);
    fn glGetTexLevelParameteriv(target: GLenum, level: i32, name: GLenum, value: &mut i32);
    fn glTexStorage1D(target: GLenum, levels: i32, format: GLenum, width: i32);
    fn glTexStorage2D(target: GLenum, levels: i32, format: GLenum, width: i32, height: i32);
    fn glTexStorage3D(target: GLenum, levels: i32, format: GLenum, width: i32, height: i32,
        depth: i32);
    fn glTexImage2DMultisample(target: GLenum, samples: i32, format: GLenum, width: i32,
        height: i32, has_fixed_locations: u8);
    fn glBindImageTexture(unit: u32, name: u32, level: i32, is_layered: u8, layer: i32,
        access: GLenum, format: GLenum);
    fn glCopyImageSubData(from: u32, from_target: GLenum, from_level: i32, from_x: i32, from_y: i32,
        from_z: i32, to: u32, to_target: GLenum, to_level: i32, to_x: i32, to_y: i32, to_z: i32,
        width: i32, height: i32, depth: i32);
    #[unsafe] fn glTexSubImage1D(target: GLenum, level: i32, x: i32, width: i32, format: GLenum,
        kind: GLenum, data: *const c_void);
    #[unsafe] fn glTexSubImage2D(target: GLenum, level: i32, x: i32, y: i32, width: i32,
        height: i32, format: GLenum, kind: GLenum, data: *const c_void);
    #[unsafe] fn glTexSubImage3D(target: GLenum, level: i32, x: i32, y: i32, z: i32, width: i32,
        height: i32, depth: i32, format: GLenum, kind: GLenum, data: *const c_void);
    #[unsafe] fn glEGLImageTargetTexture2DOES(target: GLenum, image: *mut c_void);
    #[unsafe] fn glGetTexImage(target: GLenum, level: i32, format: GLenum, kind: GLenum,
        data: *mut c_void);
    #[unsafe] fn glGetTextureSubImage(texture: u32, level: i32, x: i32, y: i32, z: i32, width: i32,
        height: i32, depth: i32, format: GLenum, kind: GLenum, capacity: i32, data: *mut c_void);

    #[unsafe] fn glCreateShaderProgramv(stage: GLenum, count: i32, sources: *const *const c_char)
        -> u32;
    fn glGetProgramiv(program: u32, name: GLenum, value: &mut i32);
    fn glDeleteProgram(program: u32);
    fn glUseProgram(program: u32);
    fn glUniform4ui(location: i32, x: u32, y: u32, z: u32, w: u32);
    fn glDispatchCompute(x: u32, y: u32, z: u32);
    fn glMemoryBarrier(barriers: u32);

    fn glGenRenderbuffers(count: i32, name: &mut u32);
    fn glDeleteRenderbuffers(count: i32, name: &u32);
    fn glIsRenderbuffer(name: u32) -> u8;
    fn glBindRenderbuffer(target: GLenum, name: u32);
    fn glRenderbufferStorage(target: GLenum, format: GLenum, width: i32, height: i32);
    fn glGetRenderbufferParameteriv(target: GLenum, name: GLenum, value: &mut i32);
    #[unsafe] fn glEGLImageTargetRenderbufferStorageOES(target: GLenum, image: *mut c_void);

    fn glGenFramebuffers(count: i32, name: &mut u32);
    fn glDeleteFramebuffers(count: i32, name: &u32);
    fn glIsFramebuffer(name: u32) -> u8;
    fn glBindFramebuffer(target: GLenum, name: u32);
    fn glCheckFramebufferStatus(target: GLenum) -> GLenum;
    fn glFramebufferRenderbuffer(target: GLenum, attachment: GLenum, kind: GLenum, name: u32);
    fn glFramebufferTexture1D(target: GLenum, attachment: GLenum, kind: GLenum, name: u32,
        level: i32);
    fn glFramebufferTexture2D(target: GLenum, attachment: GLenum, face: GLenum, name: u32,
        level: i32);
    fn glFramebufferTextureLayer(target: GLenum, attachment: GLenum, name: u32, level: i32,
        layer: i32);
    fn glGetFramebufferAttachmentParameteriv(target: GLenum, attachment: GLenum, name: GLenum,
        value: &mut i32);
    fn glClear(mask: u32);
    fn glClearBufferfv(buffer: GLenum, index: i32, colour: &[f32; 4]);
    fn glClearBufferiv(buffer: GLenum, index: i32, colour: &[i32; 4]);
    fn glClearBufferuiv(buffer: GLenum, index: i32, colour: &[u32; 4]);
    fn glWindowPos2i(x: i32, y: i32);
    fn glCopyPixels(x: i32, y: i32, width: i32, height: i32, buffer: GLenum);
    fn glReadBuffer(attachment: GLenum);
    fn glDrawBuffers(count: i32, attachment: &GLenum);
    fn glBlitFramebuffer(from_left: i32, from_bottom: i32, from_right: i32, from_top: i32,
        left: i32, bottom: i32, right: i32, top: i32, mask: u32, filter: GLenum);
    #[unsafe] fn glReadPixels(x: i32, y: i32, width: i32, height: i32, format: GLenum, kind: GLenum,
        data: *mut c_void);
}
