//! Asks GL what an object is, and whether OpenCL may share it.

use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Format, Hidden, Kind, Object, Result, ShownFormat, Widening};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Description {
    /// A buffer, or with a format the store of a buffer texture.
    Bytes(BufferRange, Option<ShownFormat>),
    Image(Image),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRange {
    pub buffer: u32,
    pub offset: usize,
    pub size: usize,
    pub mapped: bool,
    pub(in crate::gl) mapped_for_good: bool,
    pub immutable: bool,
    /// Its usage or flags have Mesa keep it out of a discrete GPU's own memory.
    pub prefers_system_memory: bool,
    /// Whether `glBufferSubData` is allowed.
    pub(in crate::gl) takes_uploads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub format: Format,
    /// The driver chose the storage, so the format does not tell the order of its channels.
    pub is_unsized: bool,
    pub widening: Widening,
    /// A 1D array's layers come second, and unused axes are 1.
    pub size: [usize; 3],
    /// Of a multisample texture.
    pub samples: Option<usize>,
    /// It wraps an EGL image that may be a face or slice, which a blit or `glCopyImageSubData`
    /// would miss.
    pub is_egl_layer: bool,
    pub base_level: i32,
    /// Known for immutable storage only.
    pub levels: Option<u32>,
}

impl Image {
    /// The size that transfers count in, where each sample of each layer is a slice.
    pub fn size_in_slices(&self) -> [usize; 3] {
        let [width, height, layers] = self.size;
        [width, height, layers * self.samples.unwrap_or(1)]
    }
}

impl BufferRange {
    /// The `size` bytes from `offset` within this range. `None` if there are none or they reach
    /// beyond it.
    pub fn part(&self, offset: usize, size: usize) -> Option<Self> {
        let end = offset.checked_add(size)?;
        (size > 0 && end <= self.size).then(|| Self {
            offset: self.offset + offset,
            size,
            ..*self
        })
    }
}

impl Description {
    pub fn widening(&self) -> Widening {
        match self {
            Self::Bytes(_, shown) => shown.map_or(Widening::None, |shown| shown.widening),
            Self::Image(image) => image.widening,
        }
    }

    /// Whether a buffer or texture keeps its storage for life. It tells nothing of a renderbuffer.
    pub fn is_immutable(&self) -> bool {
        match self {
            // A buffer texture can be pointed at another buffer.
            Self::Bytes(range, format) => range.immutable && format.is_none(),
            Self::Image(image) => image.levels.is_some(),
        }
    }

    /// Whether an OpenCL object that was made for one still fits the other.
    pub fn has_shape_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(a, a_format), Self::Bytes(b, b_format)) => {
                a.size == b.size && a_format == b_format
            }
            (Self::Image(a), Self::Image(b)) => {
                (a.size, a.samples, a.format, a.widening)
                    == (b.size, b.samples, b.format, b.widening)
            }
            _ => false,
        }
    }
}

impl Hidden<'_> {
    /// Describes an object that is about to be shared, with every check that OpenCL asks for.
    pub fn inspect(&self, object: Object) -> Result<Description> {
        match object.target.kind {
            Kind::Buffer | Kind::Renderbuffer => {}
            Kind::TextureBuffer => {
                require!(
                    object.level == 0,
                    MipLevel,
                    "a buffer texture has only level 0"
                );
            }
            _ => self.check_level(object)?,
        }
        self.describe(object)
    }

    /// Describes an object that must still be as it was when it was shared.
    pub fn describe_again(&self, object: Object, shared: &Description) -> Result<Description> {
        let mut now = self
            .describe(object)
            .map_err(|error| fault!(Object, "{object} is no longer shareable: {error}"))?;
        require!(
            now.has_shape_of(shared),
            Object,
            "{object} has changed size or format since it was shared"
        );
        require!(
            now.is_immutable() || !shared.is_immutable(),
            Object,
            "{object} was deleted, and its name now belongs to another object"
        );
        if let Description::Bytes(range, _) = now {
            require!(
                !range.mapped || range.mapped_for_good,
                Object,
                "{object} is mapped by GL"
            );
        }
        if let (Description::Image(now), Description::Image(shared)) = (&mut now, shared) {
            now.is_egl_layer = shared.is_egl_layer;
        }
        Ok(now)
    }

    fn describe(&self, object: Object) -> Result<Description> {
        if object.target.kind == Kind::Buffer {
            return Ok(Description::Bytes(self.describe_buffer(object.name)?, None));
        }
        let _bound = self.bind(object)?;
        let description = match object.target.kind {
            Kind::TextureBuffer => self.describe_texture_buffer(object),
            Kind::Renderbuffer => self.describe_renderbuffer(object).map(Description::Image),
            _ => self.describe_level(object).map(Description::Image),
        };
        // A query that this version of GL lacks has left its answer at zero, which is right.
        self.take_error();
        description
    }

    pub(in crate::gl) fn describe_buffer(&self, buffer: u32) -> Result<BufferRange> {
        require!(
            self.gl.glIsBuffer(buffer) != 0,
            Object,
            "{buffer} is not a GL buffer"
        );
        let _bound = self.bind_buffer(GL_COPY_READ_BUFFER, buffer);
        let ask = |name| {
            let mut value = 0;
            self.gl
                .glGetBufferParameteri64v(GL_COPY_READ_BUFFER, name, &mut value);
            value
        };
        let immutable = ask(GL_BUFFER_IMMUTABLE_STORAGE) != 0;
        let prefers_system_memory = if immutable {
            let for_the_host = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT | GL_CLIENT_STORAGE_BIT;
            ask(GL_BUFFER_STORAGE_FLAGS) as u32 & for_the_host != 0
        } else {
            !matches!(
                ask(GL_BUFFER_USAGE) as GLenum,
                GL_STATIC_DRAW | GL_STATIC_COPY | GL_DYNAMIC_DRAW | GL_DYNAMIC_COPY
            )
        };
        let range = BufferRange {
            prefers_system_memory,
            buffer,
            offset: 0,
            size: ask(GL_BUFFER_SIZE) as usize,
            mapped: ask(GL_BUFFER_MAPPED) != 0,
            mapped_for_good: ask(GL_BUFFER_ACCESS_FLAGS) as u32 & GL_MAP_PERSISTENT_BIT != 0,
            immutable,
            takes_uploads: !immutable
                || ask(GL_BUFFER_STORAGE_FLAGS) as u32 & GL_DYNAMIC_STORAGE_BIT != 0,
        };
        self.take_error();
        require!(range.size > 0, Object, "buffer {buffer} has no data store");
        Ok(range)
    }

    fn describe_texture_buffer(&self, object: Object) -> Result<Description> {
        let ask = |name| self.level_value(GL_TEXTURE_BUFFER, 0, name);
        let buffer = ask(GL_TEXTURE_BUFFER_DATA_STORE_BINDING) as u32;
        require!(buffer != 0, Object, "{object} has no buffer");
        let offset = ask(GL_TEXTURE_BUFFER_OFFSET) as usize;
        let wanted = ask(GL_TEXTURE_BUFFER_SIZE);
        let internal = ask(GL_TEXTURE_INTERNAL_FORMAT) as GLenum;
        let format = self.shown_format(object, internal)?;
        let whole = self.describe_buffer(buffer)?;
        let available = whole.size.saturating_sub(offset);
        let size = if wanted > 0 {
            available.min(wanted as usize)
        } else {
            available
        };
        require!(
            size >= format.stored_size(),
            Object,
            "{object} has no texels"
        );
        Ok(Description::Bytes(
            BufferRange {
                offset,
                size,
                ..whole
            },
            Some(format),
        ))
    }

    fn describe_renderbuffer(&self, object: Object) -> Result<Image> {
        let ask = |name| self.renderbuffer_value(name);
        let size = [
            ask(GL_RENDERBUFFER_WIDTH) as usize,
            ask(GL_RENDERBUFFER_HEIGHT) as usize,
            1,
        ];
        require!(!size.contains(&0), Object, "{object} has no storage");
        require!(
            ask(GL_RENDERBUFFER_SAMPLES) == 0,
            Operation,
            "{object} is multisampled"
        );
        let internal = ask(GL_RENDERBUFFER_INTERNAL_FORMAT) as GLenum;
        let image = self.image(object, size, internal)?;
        require!(
            !image.widening.has_stencil(),
            Format,
            "{object} holds depth and stencil, which OpenCL shares from textures only"
        );
        Ok(Image {
            levels: Some(1),
            ..image
        })
    }

    fn describe_level(&self, object: Object) -> Result<Image> {
        let Object { target, level, .. } = object;
        let ask = |name| self.level_value(target.name, level, name);
        let (size, internal) = self.level_shape(target.name, level);
        require!(!size.contains(&0), Object, "{object} has no storage");
        require!(
            ask(GL_TEXTURE_BORDER) == 0,
            Operation,
            "{object} has a border"
        );
        let image = self.image(object, size, internal)?;
        let base_level = self.texture_value(object, GL_TEXTURE_BASE_LEVEL);
        let samples = || ask(GL_TEXTURE_SAMPLES).max(1) as usize;
        Ok(Image {
            samples: target.is_multisample().then(samples),
            base_level,
            levels: self.immutable_levels(object),
            ..image
        })
    }

    fn image(&self, object: Object, size: [usize; 3], internal: GLenum) -> Result<Image> {
        let ShownFormat { format, widening } = self.shown_format(object, internal)?;
        Ok(Image {
            format,
            is_unsized: Format::sized(internal).is_none(),
            widening,
            size,
            samples: None,
            is_egl_layer: false,
            base_level: 0,
            levels: None,
        })
    }

    /// The level must lie in the range that GL's completeness rules give. No other level or face
    /// need be defined, whatever the filter.
    fn check_level(&self, object: Object) -> Result<()> {
        let _bound = self.bind(object)?;
        let target = object.target;
        let [mut base, mut last] = [GL_TEXTURE_BASE_LEVEL, GL_TEXTURE_MAX_LEVEL]
            .map(|name| self.texture_value(object, name));
        if let Some(levels) = self.immutable_levels(object) {
            base = base.min(levels as i32 - 1);
            last = last.clamp(base, levels as i32 - 1);
        }
        let (size, _) = self.level_shape(target.name, base);
        if !size.contains(&0) {
            last = last.min(base + target.chain_length(size) as i32 - 1);
        }
        let is_es = |context| self.group.binding.window_system.is_es(context);
        let first = match base > 0 && self.group.app_context.is_some_and(is_es) {
            true => 0,
            false => base,
        };
        require!(
            (first..=last).contains(&object.level),
            MipLevel,
            "{} has levels {first} to {last}, not {}",
            Object::new(target, object.name),
            object.level
        );
        Ok(())
    }

    fn immutable_levels(&self, object: Object) -> Option<u32> {
        let immutable = self.texture_value(object, GL_TEXTURE_IMMUTABLE_FORMAT) != 0;
        immutable
            .then(|| self.texture_value(object, GL_TEXTURE_IMMUTABLE_LEVELS) as u32)
            .filter(|levels| *levels > 0)
    }

    pub(in crate::gl) fn level_shape(&self, target: GLenum, level: i32) -> ([usize; 3], GLenum) {
        let ask = |name| self.level_value(target, level, name);
        let size =
            [GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH].map(|name| ask(name) as usize);
        (size, ask(GL_TEXTURE_INTERNAL_FORMAT) as GLenum)
    }

    /// Of the renderbuffer that is bound.
    pub(in crate::gl) fn renderbuffer_value(&self, name: GLenum) -> i32 {
        let mut value = 0;
        self.gl
            .glGetRenderbufferParameteriv(GL_RENDERBUFFER, name, &mut value);
        value
    }

    pub(super) fn level_value(&self, target: GLenum, level: i32, name: GLenum) -> i32 {
        let mut value = 0;
        self.gl
            .glGetTexLevelParameteriv(target, level, name, &mut value);
        value
    }

    /// Of the framebuffer that is bound for reading.
    pub(super) fn attachment_value(&self, point: GLenum, name: GLenum) -> GLenum {
        let mut value = 0;
        self.gl
            .glGetFramebufferAttachmentParameteriv(GL_READ_FRAMEBUFFER, point, name, &mut value);
        value as GLenum
    }

    pub(in crate::gl) fn texture_value(&self, object: Object, name: GLenum) -> i32 {
        let mut value = 0;
        self.gl
            .glGetTexParameteriv(object.target.bind_name, name, &mut value);
        value
    }
}
