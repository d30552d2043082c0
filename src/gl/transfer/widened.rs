//! Copies of images whose texels need a conversion of our own.
//!
//! The CPU makes it for pixels on the host, and a shader for those in a buffer.

use super::pixels::host_bytes;
use super::shaders::MOST_GROUPS;
use crate::gl::context::hidden::Undo;
use crate::gl::error::fault;
use crate::gl::sys::*;
use crate::gl::{BaseFormat, Hidden, Image, Object, Packing, Pixels, Region, Result, ShareGroup};

impl ShareGroup {
    /// Whether a shader can convert all of this image in a buffer.
    pub fn can_convert_on_gpu(&self, image: &Image) -> bool {
        let bytes = Region::whole(image.size).texels() * image.format.texel_size();
        bytes <= self.capabilities().largest_shader_buffer
            && image.size.iter().all(|length| *length <= MOST_GROUPS)
    }
}

impl Hidden<'_> {
    /// GL hands luminance and intensity over in red alone.
    pub(super) fn spread_red(&self, base: BaseFormat, pixels: Pixels) -> Result<()> {
        let (copies, size) = (base.copies_of_red(), pixels.format().component.size());
        if pixels.buffer().is_some() {
            let bits = 8 * size;
            let operation = format!("SPREAD_RED\n#define BITS {bits}\n#define COPIES {copies}");
            return self.convert(&operation, &pixels, None);
        }
        for texel in pixels.into_host_texels() {
            for copy in 1..=copies {
                texel.copy_within(..size, copy * size);
            }
        }
        Ok(())
    }

    pub(super) fn read_packed(
        &self,
        object: Object,
        image: &Image,
        packing: Packing,
        to: Pixels,
    ) -> Result<()> {
        let (raw, region) = (packing.raw_bits(), to.region());
        let read = |packed: Pixels| self.read_as(object, image, packed, packing.transfer());
        if to.buffer().is_some() {
            let scratch = self.create_buffer_for(packed_size(packing, region), GL_STREAM_COPY)?;
            let _scratch = self.delete_later(scratch);
            read(Pixels::in_buffer(scratch, raw, region))?;
            let operation = match packing {
                Packing::SmallFloats => "WIDEN_FLOATS",
                _ => "WIDEN_DEPTH",
            };
            return self.convert(operation, &to, Some(scratch));
        }
        let mut packed = host_bytes(packed_size(packing, region))?;
        read(Pixels::in_bytes(&mut packed, raw, region)?)?;
        for (word, shown) in first_words(&mut packed, packing).zip(to.into_host_texels()) {
            packing.widen(u32::from_ne_bytes(*word), shown);
        }
        Ok(())
    }

    pub(super) fn write_packed(
        &self,
        object: Object,
        image: &Image,
        packing: Packing,
        from: Pixels,
    ) -> Result<()> {
        let (raw, region, transfer) = (packing.raw_bits(), from.region(), packing.transfer());
        let read_hidden_bits = |packed: Pixels| match packing.hides_bits() {
            true => self.read_as(object, image, packed, transfer),
            false => Ok(()),
        };
        let write = |packed: Pixels| self.write_stored(object, image, packed, transfer);
        if from.buffer().is_some() {
            let operation = match packing {
                Packing::SmallFloats => "NARROW_FLOATS",
                Packing::Depth24 => "NARROW_DEPTH_24",
                Packing::Depth32 => "NARROW_DEPTH_32",
                _ => {
                    return Err(fault!(
                        Operation,
                        "only the host writes depth beside stencil"
                    ));
                }
            };
            let scratch = self.create_buffer_for(packed_size(packing, region), GL_STREAM_COPY)?;
            let _scratch = self.delete_later(scratch);
            read_hidden_bits(Pixels::in_buffer(scratch, raw, region))?;
            self.convert(operation, &from, Some(scratch))?;
            return write(Pixels::in_buffer(scratch, raw, region));
        }
        let mut packed = host_bytes(packed_size(packing, region))?;
        read_hidden_bits(Pixels::in_bytes(&mut packed, raw, region)?)?;
        for (word, shown) in first_words(&mut packed, packing).zip(from.into_host_texels()) {
            *word = packing
                .narrow(u32::from_ne_bytes(*word), shown)
                .to_ne_bytes();
        }
        write(Pixels::in_bytes(&mut packed, raw, region)?)
    }

    /// Runs an operation of `widened.comp` on pixels in a buffer, and their packed twins.
    fn convert(&self, operation: &str, shown: &Pixels, packed: Option<Object>) -> Result<()> {
        let (Some((buffer, end)), Some(place)) = (shown.buffer(), shown.place_in_words()) else {
            return Err(fault!(Operation, "a shader cannot reach these pixels"));
        };
        let (gl, target) = (self.gl, GL_SHADER_STORAGE_BUFFER);
        gl.glBindBufferRange(target, 0, buffer, 0, end as isize);
        gl.glBindBufferBase(target, 1, packed.map_or(0, |packed| packed.name));
        let _bound = Undo(move || (0..2).for_each(|index| gl.glBindBufferBase(target, index, 0)));
        let size = shown.region().size;
        let source = format!("#define {operation}\n{}", include_str!("widened.comp"));
        self.compute(
            source,
            &[place, [size[0] as u32, size[1] as u32, 0, 0]],
            size,
        )
    }
}

fn packed_size(packing: Packing, region: Region) -> usize {
    region.texels() * packing.raw_bits().texel_size()
}

/// Of each packed texel. A second word holds only stencil.
fn first_words(packed: &mut [u8], packing: Packing) -> impl Iterator<Item = &mut [u8; 4]> {
    let words = packed.as_chunks_mut().0.iter_mut();
    words.step_by(packing.raw_bits().texel_size() / 4)
}
