//! Copies between a GL texture or renderbuffer and host memory or a buffer.

use std::ffi::c_void;
use std::marker::PhantomData;

use crate::gl::error::require;
use crate::gl::sys::*;
use crate::gl::{Channels, Component, Format, Hidden, Image, Kind, Object, Result, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl Region {
    pub fn whole(size: [usize; 3]) -> Self {
        Self {
            origin: [0; 3],
            size,
        }
    }

    pub fn texels(&self) -> usize {
        self.size.iter().product()
    }
}

/// The other side of a transfer: where the texels of a region are, and how they lie there.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    pub(in crate::gl) region: Region,
    format: Format,
    /// Zero for host memory, where `start` is an address and not an offset.
    buffer: u32,
    start: usize,
    row_pitch: usize,
    slice_pitch: usize,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> Pixels<'a> {
    /// Packed, in one of our own buffers.
    pub fn in_buffer(buffer: Object, format: Format, region: Region) -> Self {
        let row_pitch = region.size[0] * format.texel_size();
        let slice_pitch = row_pitch * region.size[1];
        Self {
            region,
            format,
            buffer: buffer.name,
            start: 0,
            row_pitch,
            slice_pitch,
            memory: PhantomData,
        }
    }

    /// Packed, in `bytes`, which must be as long as the region.
    pub fn in_bytes(bytes: &'a mut [u8], format: Format, region: Region) -> Self {
        assert_eq!(bytes.len(), region.texels() * format.texel_size());
        let host = Object::new(Target::BUFFER, 0);
        Self {
            start: bytes.as_mut_ptr() as usize,
            ..Self::in_buffer(host, format, region)
        }
    }

    /// # Safety
    /// `start` leads to memory that holds the region at these pitches, and is ours for `'a`.
    pub unsafe fn in_memory(
        start: *mut c_void,
        [row_pitch, slice_pitch]: [usize; 2],
        format: Format,
        region: Region,
    ) -> Result<Self> {
        let slice_pitch = if region.size[2] > 1 {
            slice_pitch
        } else {
            row_pitch * region.size[1]
        };
        require!(
            row_pitch.is_multiple_of(format.texel_size())
                && row_pitch > 0
                && slice_pitch.is_multiple_of(row_pitch),
            Operation,
            "GL cannot follow a row pitch of {row_pitch} and a slice pitch of {slice_pitch}"
        );
        Ok(Self {
            region,
            format,
            buffer: 0,
            start: start as usize,
            row_pitch,
            slice_pitch,
            memory: PhantomData,
        })
    }

    /// What GL calls the row length and the image height. Mesa would apply the latter to the
    /// layers of a 1D array too, so it is given only where there are slices.
    fn strides(&self) -> [i32; 2] {
        let height = if self.region.size[2] > 1 {
            self.slice_pitch / self.row_pitch
        } else {
            0
        };
        [self.row_pitch / self.format.texel_size(), height].map(|stride| stride as i32)
    }

    fn slice(&self, index: usize) -> *mut c_void {
        (self.start + index * self.slice_pitch) as *mut c_void
    }

    /// The rows, if they are in host memory.
    pub(in crate::gl) fn host_rows(self) -> Option<impl Iterator<Item = &'a mut [u8]>> {
        let [width, height, depth] = self.region.size;
        let row = move |index: usize| {
            let start = self
                .slice(index / height)
                .cast::<u8>()
                .wrapping_add(index % height * self.row_pitch);
            // SAFETY: the constructors see to it that the memory holds every row.
            unsafe { std::slice::from_raw_parts_mut(start, width * self.format.texel_size()) }
        };
        (self.buffer == 0).then(|| (0..height * depth).map(row))
    }

    fn corners(&self) -> ([i32; 3], [i32; 3]) {
        (
            self.region.origin.map(|n| n as i32),
            self.region.size.map(|n| n as i32),
        )
    }
}

/// The `format` and `type` of a pixel transfer.
pub(in crate::gl) type Transfer = (GLenum, GLenum);

impl Hidden<'_> {
    /// `image` must be what `object` is now: a larger level would overrun the pixels.
    pub fn read_image(&self, object: Object, image: &Image, to: Pixels) -> Result<()> {
        match to
            .host_rows()
            .filter(|_| to.format.channels == Channels::DepthStencil)
        {
            Some(rows) => self.read_depth_without_stencil(object, image, rows),
            None => self.read_as(object, image, to, to.format.transfer()),
        }
    }

    pub fn write_image(&self, object: Object, image: &Image, from: Pixels) -> Result<()> {
        match from
            .host_rows()
            .filter(|_| from.format.channels == Channels::DepthStencil)
        {
            Some(rows) => self.write_depth_keeping_stencil(object, image, rows),
            None if object.target.kind == Kind::Renderbuffer => self.write_by_blit(object, from),
            None => self.write_as(object, from, from.format.transfer()),
        }
    }

    pub(in crate::gl) fn read_as(
        &self,
        object: Object,
        image: &Image,
        to: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        let capabilities = self.group.capabilities();
        let is_whole = to.region == Region::whole(image.size);
        if capabilities.es
            || object.target.kind == Kind::Renderbuffer
            || !(is_whole || capabilities.texture_sub_image)
        {
            // OpenGL ES may clamp signed texels as it reads them, and cannot attach every format.
            let clamps = capabilities.es
                && matches!(
                    image.format.component,
                    Component::Snorm8 | Component::Snorm16
                );
            let can_copy = capabilities.copy_image && !image.format.is_depth();
            if clamps && can_copy {
                return self.read_raw_bits(object, to);
            }
            let read = self.read_by_framebuffer(object, image.format, to, transfer);
            return if read.is_err() && can_copy {
                self.read_raw_bits(object, to)
            } else {
                read
            };
        }
        let _bound = self.bind(object)?;
        let _packing = self.packing(&to);
        let ([x, y, z], [width, height, depth]) = to.corners();
        let (
            Object {
                target,
                name,
                level,
            },
            (layout, kind),
        ) = (object, transfer);
        let z = z + target.face().unwrap_or(0) as i32;
        // SAFETY: `to` has room for its region, at the pitches that were just set.
        unsafe {
            if is_whole {
                self.gl
                    .glGetTexImage(target.name, level, layout, kind, to.slice(0));
            } else {
                self.gl.glGetTextureSubImage(
                    name,
                    level,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    layout,
                    kind,
                    i32::MAX,
                    to.slice(0),
                );
            }
        }
        self.check("read a texture")
    }

    fn read_by_framebuffer(
        &self,
        object: Object,
        format: Format,
        to: Pixels,
        (layout, kind): Transfer,
    ) -> Result<()> {
        let _packing = self.packing(&to);
        let ([x, y, _], [width, height, _]) = to.corners();
        for slice in 0..to.region.size[2] {
            let _source = self.framebuffer(
                GL_READ_FRAMEBUFFER,
                attachment(format),
                object,
                to.region.origin[2] + slice,
            );
            self.check_complete(GL_READ_FRAMEBUFFER, object)?;
            // SAFETY: `to` has room for its region, at the pitches that were just set.
            unsafe {
                self.gl
                    .glReadPixels(x, y, width, height, layout, kind, to.slice(slice))
            };
            self.check("read pixels")?;
        }
        Ok(())
    }

    /// Reads each slice through a copy of its bits in a format that can always be read.
    fn read_raw_bits(&self, object: Object, to: Pixels) -> Result<()> {
        let (format, [width, height, slices]) = (to.format.as_raw_bits(), to.region.size);
        let region = Region::whole([width, height, 1]);
        let scratch = self.create_image(Target::TEXTURE_2D, format, region.size, 1)?;
        let _scratch = self.delete_later(scratch);
        let ([x, y, z], [width, height, _]) = to.corners();
        let Object {
            target,
            name,
            level,
        } = object;
        for slice in 0..slices {
            let z = z + (slice + target.face().unwrap_or(0)) as i32;
            self.gl.glCopyImageSubData(
                name,
                target.bind_name,
                level,
                x,
                y,
                z,
                scratch.name,
                GL_TEXTURE_2D,
                0,
                0,
                0,
                0,
                width,
                height,
                1,
            );
            self.check("copy an image")?;
            let to = Pixels {
                region,
                format,
                start: to.slice(slice) as usize,
                ..to
            };
            self.read_by_framebuffer(scratch, format, to, format.transfer())?;
        }
        Ok(())
    }

    pub(in crate::gl) fn write_as(
        &self,
        object: Object,
        from: Pixels,
        (layout, kind): Transfer,
    ) -> Result<()> {
        let _bound = self.bind(object)?;
        let _buffer = self.bind_buffer(GL_PIXEL_UNPACK_BUFFER, from.buffer);
        let [row_length, image_height] = from.strides();
        self.gl.glPixelStorei(GL_UNPACK_ROW_LENGTH, row_length);
        self.gl.glPixelStorei(GL_UNPACK_IMAGE_HEIGHT, image_height);
        let ([x, y, z], [width, height, depth]) = from.corners();
        let (gl, target, level, data) = (self.gl, object.target.name, object.level, from.slice(0));
        let upload = |kind| {
            // SAFETY: `from` holds its region, at the pitches that were just set.
            unsafe {
                match object.target.kind.axes() {
                    1 => gl.glTexSubImage1D(target, level, x, width, layout, kind, data),
                    2 => gl.glTexSubImage2D(target, level, x, y, width, height, layout, kind, data),
                    _ => gl.glTexSubImage3D(
                        target, level, x, y, z, width, height, depth, layout, kind, data,
                    ),
                }
            }
            self.check("write a texture")
        };
        match upload(kind) {
            // An unsized texture of OpenGL ES knows half floats by the older of their two names.
            Err(_) if kind == GL_HALF_FLOAT && self.group.is_es() => upload(GL_HALF_FLOAT_OES),
            result => result,
        }
    }

    /// A renderbuffer takes no upload.
    fn write_by_blit(&self, object: Object, from: Pixels) -> Result<()> {
        let format = from.format.unswapped();
        let scratch = self.create_image(Target::TEXTURE_2D, format, from.region.size, 1)?;
        let _scratch = self.delete_later(scratch);
        let region = Region::whole(from.region.size);
        self.write_as(scratch, Pixels { region, ..from }, from.format.transfer())?;
        self.blit(scratch, object, format, from.region)
    }

    /// From the corner of `from` to a region of `to`.
    pub(in crate::gl) fn blit(
        &self,
        from: Object,
        to: Object,
        format: Format,
        region: Region,
    ) -> Result<()> {
        let _from = self.framebuffer(GL_READ_FRAMEBUFFER, attachment(format), from, 0);
        let _to = self.framebuffer(GL_DRAW_FRAMEBUFFER, attachment(format), to, 0);
        self.check_complete(GL_READ_FRAMEBUFFER, from)?;
        self.check_complete(GL_DRAW_FRAMEBUFFER, to)?;
        let ([x, y, _], [width, height, _]) = (
            region.origin.map(|n| n as i32),
            region.size.map(|n| n as i32),
        );
        let mask = if format.is_depth() {
            GL_DEPTH_BUFFER_BIT
        } else {
            GL_COLOR_BUFFER_BIT
        };
        self.gl.glBlitFramebuffer(
            0,
            0,
            width,
            height,
            x,
            y,
            x + width,
            y + height,
            mask,
            GL_NEAREST,
        );
        self.check("write a renderbuffer")?;
        // llvmpipe 25 lets a read overtake a blit whose framebuffer has gone.
        self.finish()
    }

    fn packing(&self, to: &Pixels) -> impl Sized {
        let [row_length, image_height] = to.strides();
        self.gl.glPixelStorei(GL_PACK_ROW_LENGTH, row_length);
        if !self.group.is_es() {
            self.gl.glPixelStorei(GL_PACK_IMAGE_HEIGHT, image_height);
        }
        self.bind_buffer(GL_PIXEL_PACK_BUFFER, to.buffer)
    }

    fn check_complete(&self, side: GLenum, object: Object) -> Result<()> {
        let status = self.gl.glCheckFramebufferStatus(side);
        self.check("attach an image to a framebuffer")?;
        require!(
            status == GL_FRAMEBUFFER_COMPLETE,
            Operation,
            "GL cannot reach {object} through a framebuffer (status {status:#06x})"
        );
        Ok(())
    }
}

fn attachment(format: Format) -> GLenum {
    match format.channels {
        Channels::Depth => GL_DEPTH_ATTACHMENT,
        Channels::DepthStencil => GL_DEPTH_STENCIL_ATTACHMENT,
        _ => GL_COLOR_ATTACHMENT0,
    }
}
