//! The GL targets that hold an image.

use crate::cl::sys::*;
use crate::gl::raw as gl;

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    pub name: &'static str,
    pub gl: u32,
    /// The `CL_MEM_OBJECT_*` type of the shared image.
    pub image: u32,
    /// What `clGetGLObjectInfo` calls it.
    pub object: u32,
    /// An odd size that fits no alignment or tile. Layers follow the last dimension.
    pub size: [usize; 3],
    pub on_es: bool,
}

const fn target(
    name: &'static str,
    gl: u32,
    image: u32,
    object: u32,
    size: [usize; 3],
    on_es: bool,
) -> Target {
    Target {
        name,
        gl,
        image,
        object,
        size,
        on_es,
    }
}

const fn face(name: &'static str, gl: u32) -> Target {
    target(
        name,
        gl,
        CL_MEM_OBJECT_IMAGE2D,
        CL_GL_OBJECT_TEXTURE2D,
        [21, 21, 1],
        true,
    )
}

#[rustfmt::skip]
pub static TARGETS: &[Target] = &[
    target("1D",           gl::TEXTURE_1D,        CL_MEM_OBJECT_IMAGE1D,        CL_GL_OBJECT_TEXTURE1D,       [67, 1, 1],  false),
    target("1D array",     gl::TEXTURE_1D_ARRAY,  CL_MEM_OBJECT_IMAGE1D_ARRAY,  CL_GL_OBJECT_TEXTURE1D_ARRAY, [37, 5, 1],  false),
    target("texture buffer", gl::TEXTURE_BUFFER,  CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_GL_OBJECT_TEXTURE_BUFFER,  [101, 1, 1], true),
    target("2D",           gl::TEXTURE_2D,        CL_MEM_OBJECT_IMAGE2D,        CL_GL_OBJECT_TEXTURE2D,       [33, 17, 1], true),
    target("rectangle",    gl::TEXTURE_RECTANGLE, CL_MEM_OBJECT_IMAGE2D,        CL_GL_OBJECT_TEXTURE2D,       [35, 9, 1],  false),
    target("2D array",     gl::TEXTURE_2D_ARRAY,  CL_MEM_OBJECT_IMAGE2D_ARRAY,  CL_GL_OBJECT_TEXTURE2D_ARRAY, [19, 7, 3],  true),
    target("3D",           gl::TEXTURE_3D,        CL_MEM_OBJECT_IMAGE3D,        CL_GL_OBJECT_TEXTURE3D,       [13, 9, 5],  true),
    face("cube +X", gl::TEXTURE_CUBE_MAP_POSITIVE_X),
    face("cube -X", gl::TEXTURE_CUBE_MAP_NEGATIVE_X),
    face("cube +Y", gl::TEXTURE_CUBE_MAP_POSITIVE_Y),
    face("cube -Y", gl::TEXTURE_CUBE_MAP_NEGATIVE_Y),
    face("cube +Z", gl::TEXTURE_CUBE_MAP_POSITIVE_Z),
    face("cube -Z", gl::TEXTURE_CUBE_MAP_NEGATIVE_Z),
    target("renderbuffer", gl::RENDERBUFFER,      CL_MEM_OBJECT_IMAGE2D,        CL_GL_OBJECT_RENDERBUFFER,    [31, 15, 1], true),
];

impl Target {
    pub fn is_face(&self) -> bool {
        (gl::TEXTURE_CUBE_MAP_POSITIVE_X..=gl::TEXTURE_CUBE_MAP_NEGATIVE_Z).contains(&self.gl)
    }

    pub fn has_levels(&self) -> bool {
        ![gl::TEXTURE_BUFFER, gl::TEXTURE_RECTANGLE, gl::RENDERBUFFER].contains(&self.gl)
    }

    /// The size of `level`, when level 0 has `size`. Layers do not shrink.
    pub fn level_size(&self, size: [usize; 3], level: i32) -> [usize; 3] {
        let shrinking = match self.gl {
            gl::TEXTURE_1D_ARRAY => 1,
            gl::TEXTURE_2D_ARRAY => 2,
            _ => 3,
        };
        std::array::from_fn(|axis| {
            if axis < shrinking {
                (size[axis] >> level).max(1)
            } else {
                size[axis]
            }
        })
    }
}
