//! The GL side of a check: an object of any target, and texels in and out of it.

use super::widened::settle_spare_bits;
use super::{Case, TARGETS, texels};
use crate::cl::{self, Format, Mem};
use crate::gl::{self, Buffer, Framebuffer, Renderbuffer, Texture, Transfer, raw};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The size of level 0.
    pub size: [usize; 3],
    pub levels: i32,
    /// The level to share.
    pub level: i32,
    pub immutable: bool,
}

impl Shape {
    /// One mutable level.
    pub fn of(size: [usize; 3]) -> Self {
        Self {
            size,
            levels: 1,
            level: 0,
            immutable: false,
        }
    }
}

#[derive(Debug)]
pub enum Object {
    Texture(Texture),
    /// A texture and the buffer behind it.
    Buffered(Texture, Buffer),
    Renderbuffer(Renderbuffer),
}

/// One image of a GL object.
#[derive(Debug)]
pub struct Subject {
    pub case: Case,
    pub object: Object,
    pub level: i32,
    /// The size of that level.
    pub size: [usize; 3],
    /// The object's other faces and levels, with what they hold.
    neighbours: Vec<(Subject, Vec<u8>)>,
}

impl Subject {
    /// A new object whose images all differ. The shared one holds [`Self::pattern`] 0.
    pub fn new(case: Case, shape: Shape) -> Self {
        let [width, height, _] = shape.size;
        let internal = case.format.internal;
        let object = match case.target.gl {
            raw::RENDERBUFFER => Object::Renderbuffer(Renderbuffer::new(internal, width, height)),
            raw::TEXTURE_BUFFER => {
                let buffer = Buffer::new(&vec![0u8; width * case.format.transfer.bytes]);
                Object::Buffered(Texture::over_buffer(&buffer, internal), buffer)
            }
            _ => return Self::new_texture(case, shape),
        };
        let subject = Self {
            case,
            object,
            level: 0,
            size: shape.size,
            neighbours: Vec::new(),
        };
        subject.write(&subject.pattern(0));
        subject
    }

    /// One level of a texture that exists already.
    pub fn of_texture(case: Case, name: u32, level: i32, size: [usize; 3]) -> Self {
        let object = Object::Texture(Texture {
            name,
            target: case.target.gl,
        });
        Self {
            case,
            object,
            level,
            size,
            neighbours: Vec::new(),
        }
    }

    fn new_texture(case: Case, shape: Shape) -> Self {
        let Case { target, format } = case;
        let whole = match shape.immutable {
            true => Texture::with_storage(target.gl, format.internal, shape.size, shape.levels),
            false => Texture::empty(target.gl),
        };
        if shape.levels > 1 {
            whole.set(raw::TEXTURE_MAX_LEVEL, shape.levels - 1);
            whole.set(raw::TEXTURE_MIN_FILTER, raw::NEAREST_MIPMAP_NEAREST as i32);
        }
        let faces = TARGETS
            .iter()
            .filter(|other| *other == target || (other.is_face() && target.is_face()));
        let images = faces.flat_map(|face| (0..shape.levels).map(move |level| (face, level)));
        let (mut shared, mut neighbours) = (None, Vec::new());
        for (seed, (face, level)) in (1000..).zip(images) {
            let size = target.level_size(shape.size, level);
            let image = Self::of_texture(
                Case {
                    target: face,
                    format,
                },
                whole.name,
                level,
                size,
            );
            let is_shared = face == target && level == shape.level;
            let contents = image.pattern(if is_shared { 0 } else { seed });
            if !shape.immutable {
                let upload = format.first_upload.unwrap_or(format.transfer);
                image
                    .texture()
                    .define(level, format.internal, size, upload, &contents);
            }
            image.write(&contents);
            match is_shared {
                true => shared = Some(image),
                false => neighbours.push((image, contents)),
            }
        }
        Self {
            neighbours,
            ..shared.expect("the level to share is one of the levels")
        }
    }

    pub fn name(&self) -> u32 {
        match &self.object {
            Object::Texture(texture) | Object::Buffered(texture, _) => texture.name,
            Object::Renderbuffer(renderbuffer) => renderbuffer.name,
        }
    }

    /// The object, which must be a texture.
    pub fn texture(&self) -> Texture {
        Texture {
            name: self.name(),
            target: self.case.target.gl,
        }
    }

    /// Contents for the whole image.
    pub fn pattern(&self, seed: u32) -> Vec<u8> {
        texels(self.case.format, self.size.iter().product(), seed)
    }

    pub fn share(&self, context: &cl::Context, flags: u64) -> cl::Result<Mem> {
        match self.object {
            Object::Renderbuffer(_) => context.share_renderbuffer(flags, self.name()),
            _ => context.share_texture(flags, self.case.target.gl, self.level, self.name()),
        }
    }

    pub fn write(&self, texels: &[u8]) {
        let format = self.case.format;
        match &self.object {
            Object::Texture(texture) => {
                texture.write_part(self.level, [0; 3], self.size, format.transfer, texels)
            }
            Object::Buffered(_, buffer) => buffer.write(0, texels),
            Object::Renderbuffer(_) => {
                let scratch = self.scratch(format.internal);
                scratch.write(0, format.transfer, texels);
                copy(Place::of(&scratch), self.place(), self.size);
                scratch.delete();
            }
        }
    }

    pub fn read(&self) -> Vec<u8> {
        let format = self.case.format;
        match &self.object {
            Object::Buffered(_, buffer) => buffer.read(),
            _ if format.widened.is_some() && gl::is_es() => {
                gl::with_desktop_gl(|| self.read()).expect("desktop GL reads what OpenGL ES cannot")
            }
            _ if format.widened.is_some() => settle_spare_bits(format, self.read_widened()),
            Object::Texture(texture) if !gl::is_es() || format.cl == Format::RGBA8 => {
                texture.read(self.level, format.transfer)
            }
            _ if format.is_depth() => self.read_depth(),
            _ => self.read_as_integers(),
        }
    }

    /// The first other face or level that no longer holds what it was given.
    pub fn changed_neighbour(&self) -> Option<&Self> {
        let changed = self
            .neighbours
            .iter()
            .find(|(image, contents)| image.read() != *contents);
        changed.map(|(image, _)| image)
    }

    pub fn delete(self) {
        match self.object {
            Object::Texture(texture) => texture.delete(),
            Object::Buffered(texture, buffer) => {
                texture.delete();
                buffer.delete();
            }
            Object::Renderbuffer(renderbuffer) => renderbuffer.delete(),
        }
    }

    fn scratch(&self, internal_format: u32) -> Texture {
        Texture::with_storage(raw::TEXTURE_2D_ARRAY, internal_format, self.size, 1)
    }

    fn place(&self) -> Place {
        let target = self.case.target;
        let face = if target.is_face() {
            target.gl - raw::TEXTURE_CUBE_MAP_POSITIVE_X
        } else {
            0
        };
        Place {
            level: self.level,
            layer: face as i32,
            ..Place::of(&self.texture())
        }
    }

    fn read_widened(&self) -> Vec<u8> {
        let format = self.case.format;
        if let Object::Texture(texture) = self.object {
            return texture.read(self.level, format.transfer);
        }
        let scratch = self.scratch(format.internal);
        copy(self.place(), Place::of(&scratch), self.size);
        let texels = scratch.read(0, format.transfer);
        scratch.delete();
        texels
    }

    /// OpenGL ES reads few formats back, but copies any into integers of the same size.
    fn read_as_integers(&self) -> Vec<u8> {
        let bytes = self.case.format.transfer.bytes;
        let scratch = self.scratch(match bytes {
            1 => raw::R8UI,
            2 => raw::R16UI,
            4 => raw::R32UI,
            8 => raw::RG32UI,
            _ => raw::RGBA32UI,
        });
        copy(self.place(), Place::of(&scratch), self.size);
        let wide = scratch.read::<u8>(0, Transfer::new(raw::RGBA_INTEGER, raw::UNSIGNED_INT, 16));
        scratch.delete();
        wide.chunks(16)
            .flat_map(|texel| &texel[..bytes])
            .copied()
            .collect()
    }

    fn read_depth(&self) -> Vec<u8> {
        let format = self.case.format;
        let (scratch, framebuffer) = (self.scratch(format.internal), Framebuffer::empty());
        copy(self.place(), Place::of(&scratch), self.size);
        let attachment = if format.has_stencil() {
            raw::DEPTH_STENCIL_ATTACHMENT
        } else {
            raw::DEPTH_ATTACHMENT
        };
        let layer = |layer| {
            // SAFETY: no memory is passed.
            unsafe {
                raw::FramebufferTextureLayer(raw::FRAMEBUFFER, attachment, scratch.name, 0, layer)
            };
            framebuffer.read::<u8>([self.size[0], self.size[1]], format.transfer)
        };
        let texels = (0..self.size[2] as i32).flat_map(layer).collect();
        framebuffer.delete();
        scratch.delete();
        texels
    }
}

/// One end of `glCopyImageSubData`.
struct Place {
    name: u32,
    target: u32,
    level: i32,
    layer: i32,
}

impl Place {
    fn of(texture: &Texture) -> Self {
        Self {
            name: texture.name,
            target: texture.binding(),
            level: 0,
            layer: 0,
        }
    }
}

fn copy(from: Place, to: Place, size: [usize; 3]) {
    let [width, height, depth] = size.map(|n| n as i32);
    // SAFETY: no memory is passed.
    unsafe {
        raw::CopyImageSubData(
            from.name,
            from.target,
            from.level,
            0,
            0,
            from.layer,
            to.name,
            to.target,
            to.level,
            0,
            0,
            to.layer,
            width,
            height,
            depth,
        );
    }
}
