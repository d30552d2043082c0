//! Copies between a GL texture or renderbuffer and host memory or a buffer.

use super::pixels::host_bytes;
use crate::gl::error::require;
use crate::gl::object::stored_format::sized_legacy_format;
use crate::gl::object::target::FACES;
use crate::gl::sys::*;
use crate::gl::{
    Channels, Component, Fault, Format, Hidden, Image, Kind, Object, Pixels, Region, Result,
    Target, Widening,
};

/// The `format` and `type` of a pixel transfer.
pub(super) type Transfer = (GLenum, GLenum);

impl Image {
    /// The internal format of a private texture that holds its texels as they are transferred.
    pub(super) fn scratch_format(&self) -> GLenum {
        match self.widening {
            Widening::Packed(packing) => packing.internal(),
            _ => self.format.unswapped().internal(),
        }
    }
}

impl<'a> Hidden<'a> {
    pub fn read_image(&self, object: Object, image: &Image, mut to: Pixels) -> Result<()> {
        self.check_transfer(object, image, &to)?;
        if let Some(samples) = image.samples {
            return self.read_samples(object, image, samples, to);
        }
        let transfer = to.format().transfer();
        match image.widening {
            // GL parts depth from stencil on the GPU, but would hand both over through the CPU.
            widening if widening.has_stencil() && to.buffer().is_some() => {
                self.read_as(object, image, to, transfer)
            }
            Widening::Packed(packing) => self.read_packed(object, image, packing, to),
            Widening::Converted(base) if base.copies_of_red() > 0 => {
                self.read_as(object, image, to.reborrow(), transfer)?;
                self.spread_red(base, to)
            }
            _ => self.read_as(object, image, to, transfer),
        }
    }

    pub fn write_image(&self, object: Object, image: &Image, from: Pixels) -> Result<()> {
        self.check_transfer(object, image, &from)?;
        if let Widening::Packed(packing) = image.widening {
            return self.write_packed(object, image, packing, from);
        }
        let transfer = from.format().transfer();
        self.write_stored(object, image, from, transfer)
    }

    /// Writes texels that GL takes as they are.
    pub(super) fn write_stored(
        &self,
        object: Object,
        image: &Image,
        mut from: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        // A renderbuffer takes no upload, and OpenGL ES none that it would have to convert.
        let is_converted_by_es =
            self.group.is_es() && matches!(image.widening, Widening::Converted(_));
        if object.target.kind != Kind::Renderbuffer && !is_converted_by_es {
            return self.write_as(object, from, transfer);
        }
        // A blit between two formats may change bits, so the upload converts where GL allows it.
        if matches!(image.widening, Widening::Converted(_)) && !self.group.is_es() {
            let bound = self.bind(object)?;
            let own = sized_legacy_format(
                self.renderbuffer_value(GL_RENDERBUFFER_INTERNAL_FORMAT) as GLenum
            );
            drop(bound);
            match self.write_through_scratch(object, image, own, from.reborrow(), transfer) {
                Err(error) if error.fault == Fault::Operation => {}
                outcome => return outcome,
            }
        }
        self.write_through_scratch(object, image, image.scratch_format(), from, transfer)
    }

    /// Uploads each slice to a private texture of `internal` format, and has GL copy it from there.
    fn write_through_scratch(
        &self,
        object: Object,
        image: &Image,
        internal: GLenum,
        mut from: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        let [width, height, slices] = from.region().size;
        let scratch = self.create_image_as(Target::TEXTURE_2D, internal, [width, height, 1], 1)?;
        let _scratch = self.delete_later(scratch);
        for index in 0..slices {
            let slice = from.slice(index);
            let region = slice.region();
            self.write_as(scratch, slice.at_corner(), transfer)?;
            match image.is_egl_layer {
                true => self.copy_pixels(
                    (scratch, Region::whole(region.size)),
                    (object, region.origin),
                )?,
                false => self.blit(scratch, object, image.format, region)?,
            }
        }
        Ok(())
    }

    /// GL would clip a region silently, and a context without errors checks no buffer.
    fn check_transfer(&self, object: Object, image: &Image, pixels: &Pixels) -> Result<()> {
        let region = pixels.region();
        require!(
            region.is_within(image.size_in_slices()) && region.is_within([i32::MAX as usize; 3]),
            Operation,
            "{region:?} is no part of {object}"
        );
        if let Some((buffer, end)) = pixels.buffer() {
            pixels.check_pitches()?;
            require!(
                end <= self.describe_buffer(buffer)?.size,
                Operation,
                "buffer {buffer} is too small for {region:?}"
            );
        }
        Ok(())
    }

    /// `transfer` gives texels of the size that `to` has.
    pub(super) fn read_as(
        &self,
        object: Object,
        image: &Image,
        mut to: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        let (stored, capabilities) = (image.format, self.group.capabilities());
        if image.is_egl_layer && self.can_copy_pixels(stored) {
            return self.read_egl_layer(object, image, to, transfer);
        }
        let es = capabilities.version.es;
        if !es && object.target.kind != Kind::Renderbuffer {
            let _bound = self.bind(object)?;
            // `glGetTextureSubImage` refuses a cube map that lacks a face.
            let lacks_faces = object.target.face().is_some() && !self.has_all_faces(object);
            if capabilities.texture_sub_image && !lacks_faces {
                return self.get_sub_image(object, to, transfer);
            }
            // Only the level as it is now tells how much `glGetTexImage` would write.
            let (size, _) = self.level_shape(object.target.name, object.level);
            if to.region() == Region::whole(size) {
                return self.get_whole_image(object, to, transfer);
            }
            if lacks_faces {
                return self.get_part_of_whole_image(object, size, to, transfer);
            }
        }
        // OpenGL ES may clamp signed texels as it reads them, and cannot attach every format.
        let clamps = es && matches!(stored.component, Component::Snorm8 | Component::Snorm16);
        let can_copy =
            capabilities.copy_image && !stored.is_depth() && image.widening == Widening::None;
        if clamps && can_copy {
            return self.read_raw_bits(object, to);
        }
        match self.read_by_framebuffer(object, stored, &mut to, transfer) {
            Err(_) if can_copy => self.read_raw_bits(object, to),
            outcome => outcome,
        }
    }

    /// Of the texture that is bound.
    pub(super) fn get_whole_image(
        &self,
        object: Object,
        mut to: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        let _packing = self.packing(&to);
        let (layout, kind) = transfer;
        // SAFETY: `to` has room for the whole level, at the pitches that were just set.
        unsafe {
            self.gl
                .glGetTexImage(object.target.name, object.level, layout, kind, to.start())
        };
        self.check("read a texture")
    }

    /// Whether the faces of the bound cube map are alike at its base level.
    fn has_all_faces(&self, face: Object) -> bool {
        let base = self.texture_value(face, GL_TEXTURE_BASE_LEVEL);
        let first = self.level_shape(face.target.name, base);
        !first.0.contains(&0)
            && FACES
                .into_iter()
                .all(|other| self.level_shape(other, base) == first)
    }

    /// For a 2D level of this size, and pixels on the host.
    fn get_part_of_whole_image(
        &self,
        object: Object,
        size: [usize; 3],
        to: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        let (format, whole, part) = (to.format(), Region::whole(size), to.region());
        require!(
            to.buffer().is_none() && part.is_within(size),
            Operation,
            "GL cannot read {part:?} of {object}"
        );
        let mut bytes = host_bytes(whole.texels() * format.texel_size())?;
        self.get_whole_image(
            object,
            Pixels::in_bytes(&mut bytes, format, whole)?,
            transfer,
        )?;
        let [x, y, _] = part.origin;
        let rows = bytes.chunks(size[0] * format.texel_size()).skip(y);
        for (to, from) in to.into_host_rows().zip(rows) {
            to.copy_from_slice(&from[x * format.texel_size()..][..to.len()]);
        }
        Ok(())
    }

    fn get_sub_image(&self, object: Object, mut to: Pixels, transfer: Transfer) -> Result<()> {
        let _packing = self.packing(&to);
        let (layout, kind) = transfer;
        let ([x, y, z], [width, height, depth]) = to.corners();
        let z = z + object.target.face().unwrap_or(0) as i32;
        // SAFETY: `to` has room for its region, at the pitches that were just set.
        unsafe {
            self.gl.glGetTextureSubImage(
                object.name,
                object.level,
                x,
                y,
                z,
                width,
                height,
                depth,
                layout,
                kind,
                i32::MAX,
                to.start(),
            );
        }
        self.check("read a texture")
    }

    fn read_by_framebuffer(
        &self,
        object: Object,
        stored: Format,
        to: &mut Pixels,
        (layout, kind): Transfer,
    ) -> Result<()> {
        let _packing = self.packing(to);
        for index in 0..to.region().size[2] {
            let mut slice = to.slice(index);
            let ([x, y, _], [width, height, _]) = slice.corners();
            let layer = slice.region().origin[2];
            let _source = self.framebuffer(GL_READ_FRAMEBUFFER, attachment(stored), object, layer);
            self.check_complete(GL_READ_FRAMEBUFFER, object)?;
            // SAFETY: the slice has room for its region, at the pitches that were just set.
            unsafe {
                self.gl
                    .glReadPixels(x, y, width, height, layout, kind, slice.start())
            };
            self.check("read pixels")?;
        }
        Ok(())
    }

    /// Reads each slice through a copy of its bits in a format that can always be read.
    fn read_raw_bits(&self, object: Object, to: Pixels) -> Result<()> {
        let mut to = to.into_raw_bits();
        let format = to.format();
        let [width, height, slices] = to.region().size;
        let scratch = self.create_image(Target::TEXTURE_2D, format, [width, height, 1], 1)?;
        let _scratch = self.delete_later(scratch);
        for index in 0..slices {
            let slice = to.slice(index);
            self.copy_to_corner(object, slice.region(), scratch)?;
            self.read_by_framebuffer(scratch, format, &mut slice.at_corner(), format.transfer())?;
        }
        Ok(())
    }

    /// Copies the bits of a region of one slice to a private 2D texture.
    pub(super) fn copy_to_corner(&self, from: Object, region: Region, to: Object) -> Result<()> {
        let ([x, y, z], [width, height, _]) = region.corners();
        self.gl.glCopyImageSubData(
            from.name,
            from.target.bind_name,
            from.level,
            x,
            y,
            z + from.target.face().unwrap_or(0) as i32,
            to.name,
            to.target.name,
            0,
            0,
            0,
            0,
            width,
            height,
            1,
        );
        self.check("copy an image")
    }

    /// `transfer` takes texels of the size that `from` has.
    fn write_as(&self, object: Object, mut from: Pixels, (layout, kind): Transfer) -> Result<()> {
        let _bound = self.bind(object)?;
        let _buffer = self.bind_pixel_buffer(GL_PIXEL_UNPACK_BUFFER, &from);
        let gl = self.gl;
        let [row_length, image_height] = from.strides();
        gl.glPixelStorei(GL_UNPACK_ROW_LENGTH, row_length);
        gl.glPixelStorei(GL_UNPACK_IMAGE_HEIGHT, image_height);
        let ([x, y, z], [width, height, depth]) = from.corners();
        let (target, level) = (object.target.name, object.level);
        let data = from.start();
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

    /// From the corner of `scratch` to a region of one slice.
    fn blit(&self, scratch: Object, object: Object, format: Format, region: Region) -> Result<()> {
        let ([x, y, _], [width, height, _]) = region.corners();
        let (point, layer) = (attachment(format), region.origin[2]);
        let _from = self.framebuffer(GL_READ_FRAMEBUFFER, point, scratch, 0);
        let _to = self.framebuffer(GL_DRAW_FRAMEBUFFER, point, object, layer);
        self.check_complete(GL_READ_FRAMEBUFFER, scratch)?;
        self.check_complete(GL_DRAW_FRAMEBUFFER, object)?;
        let mask = if format.is_depth() {
            GL_DEPTH_BUFFER_BIT
        } else {
            GL_COLOR_BUFFER_BIT
        };
        let (right, top) = (x + width, y + height);
        self.gl
            .glBlitFramebuffer(0, 0, width, height, x, y, right, top, mask, GL_NEAREST);
        self.check("write through a framebuffer")?;
        // llvmpipe 25 lets a read overtake a blit whose framebuffer has gone.
        self.finish()
    }

    fn packing(&self, to: &Pixels) -> impl Sized + use<'a> {
        let [row_length, image_height] = to.strides();
        self.gl.glPixelStorei(GL_PACK_ROW_LENGTH, row_length);
        if !self.group.is_es() {
            self.gl.glPixelStorei(GL_PACK_IMAGE_HEIGHT, image_height);
        }
        self.bind_pixel_buffer(GL_PIXEL_PACK_BUFFER, to)
    }

    fn bind_pixel_buffer(&self, target: GLenum, pixels: &Pixels) -> impl Sized + use<'a> {
        self.bind_buffer(target, pixels.buffer().map_or(0, |(name, _)| name))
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
