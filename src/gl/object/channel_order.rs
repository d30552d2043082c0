//! Learns the order in which an image's channels are stored, without writing to it.

use crate::dmabuf::{CpuAccess, Mapping, Modifier};
use crate::gl::error::fault;
use crate::gl::sys::*;
use crate::gl::winsys::Fourcc;
use crate::gl::{
    Channels, Component, Export, Format, Hidden, Image, Kind, Object, Pixels, Region, Result,
    Target,
};

/// `DRM_FORMAT_ABGR8888`, which has red in its first byte.
const FOURCC_RED_FIRST: u32 = u32::from_le_bytes(*b"AB24");
/// Mesa's own code for the same in sRGB.
const FOURCC_SRGB_RED_FIRST: u32 = 0x8432_4258;

const RGBA8: Format = Format::new(Channels::Rgba, Component::Unorm8);

type Texel = [u8; 4];

impl Image {
    /// Whether the storage may have another order than `format` says. Mesa has several orders only
    /// for four normalised bytes. It chooses one for an unsized format, and also calls a 2D texture
    /// `GL_RGBA8` or `GL_SRGB8_ALPHA8` when it lies on an imported image that has blue first.
    pub fn is_order_in_doubt(&self, target: Target) -> bool {
        let has_four_bytes =
            self.format.component == Component::Unorm8 && self.format.texel_size() == 4;
        has_four_bytes && (self.is_unsized || target == Target::TEXTURE_2D)
    }
}

impl Hidden<'_> {
    /// Whether GL says that it has red and blue in each other's place, which needs no export.
    pub fn is_stored_swapped(&self, object: Object, image: &Image) -> bool {
        let other = match image.format.channels {
            Channels::Bgra => GL_RGBA,
            _ => GL_BGRA,
        };
        self.read_format(object) == Some(other)
    }

    /// Whether `export` is known to hold the channels of `object` in the order of its format.
    pub fn is_stored_in_order(
        &self,
        object: Object,
        image: &Image,
        export: &Export,
    ) -> Result<bool> {
        match image.format.channels {
            Channels::Srgba => return Ok(self.is_srgb_red_first(object)),
            Channels::Bgra => return Ok(self.read_format(object) == Some(GL_BGRA)),
            _ => {}
        }
        if self.read_format(object) != Some(GL_RGBA) {
            return Ok(false);
        }
        if !(image.is_unsized && self.group.quirks().may_store_alpha_first) {
            return Ok(true);
        }
        // Nearly every picture tells in its first row. A blank one is only searched as a last resort.
        if let Some(is_red_first) = self.compare_a_texel(object, image, export, 1)? {
            return Ok(is_red_first);
        }
        Ok(self.fourcc(object) == Fourcc::Code(FOURCC_RED_FIRST)
            || self.compare_a_texel(object, image, export, image.size[1])? == Some(true))
    }

    /// The layout that the driver would rather hand texels over in. Mesa says `GL_BGRA` just when
    /// it stores linear colours so. `None` where the answer would tell nothing.
    fn read_format(&self, object: Object) -> Option<GLenum> {
        let _framebuffer = self.framebuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, object, 0);
        let format = self.gl.integer(GL_IMPLEMENTATION_COLOR_READ_FORMAT) as GLenum;
        let encoding = self.attachment_value(
            GL_COLOR_ATTACHMENT0,
            GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING,
        );
        (self.take_error() == GL_NO_ERROR && encoding == GL_LINEAR).then_some(format)
    }

    /// Mesa's own sRGB storage has red first. Any other comes from EGL, and has a fourcc.
    fn is_srgb_red_first(&self, object: Object) -> bool {
        let can_be_imported =
            object.target == Target::TEXTURE_2D || object.target.kind == Kind::Renderbuffer;
        if !can_be_imported || !self.group.binding.window_system.has_images() {
            return true;
        }
        matches!(
            self.fourcc(object),
            Fourcc::None | Fourcc::Code(FOURCC_SRGB_RED_FIRST)
        )
    }

    fn fourcc(&self, object: Object) -> Fourcc {
        let window_system = &self.group.binding.window_system;
        window_system.fourcc(self.context, object)
    }

    /// Whether a texel lies in the export just as GL reads it. `None` if the export cannot be read
    /// or no texel in so many rows of its first layer would tell.
    fn compare_a_texel(
        &self,
        object: Object,
        image: &Image,
        export: &Export,
        rows: usize,
    ) -> Result<Option<bool>> {
        let (placement, [width, height, _]) = (export.placement, image.size);
        let is_readable = self.group.quirks().exports_host_memory
            && placement.modifier == Modifier::LINEAR
            && placement.size == image.size
            && placement.row_pitch >= width * size_of::<Texel>()
            && (placement.row_pitch * height) as u64 <= export.memory.size()
            && placement.first_level == 0
            && placement.first_layer == 0;
        if !is_readable {
            return Ok(None);
        }
        let unmappable =
            |error| fault!(Resources, "the export of {object} cannot be read: {error}");
        let mapping = Mapping::new(&export.memory).map_err(unmappable)?;
        let stored_at = |[x, y, _]: [usize; 3]| {
            let offset = y * placement.row_pitch + x * size_of::<Texel>();
            // SAFETY: the mapping holds every row, each aligned for a word. Another thread may be
            // drawing to it, hence the volatile read.
            unsafe { mapping.start().add(offset).cast::<u32>().read_volatile() }.to_ne_bytes()
        };
        // The export starts with the first face, and all faces have one format.
        let first_layer = Object::new(object.target.first_face(), object.name);
        let compare = |origin| {
            let (before, mut read) = (stored_at(origin), Texel::default());
            let size = [1; 3];
            let pixels = Pixels::in_bytes(&mut read, RGBA8, Region { origin, size })?;
            self.read_image(first_layer, image, pixels)?;
            let is_steady = tells_order(before) && stored_at(origin) == before;
            Ok(is_steady.then_some(read == before))
        };

        mapping.synchronise(CpuAccess::Begin).map_err(unmappable)?;
        let telling = (0..rows.min(height))
            .flat_map(|y| (0..width).map(move |x| [x, y, 0]))
            .find(|origin| tells_order(stored_at(*origin)));
        let verdict = telling.map_or(Ok(None), compare);
        mapping.synchronise(CpuAccess::End).map_err(unmappable)?;
        verdict
    }
}

/// Whether these bytes would read differently as RGBA than as both ABGR and ARGB.
fn tells_order(stored: Texel) -> bool {
    let [first, second, third, fourth] = stored;
    stored != [fourth, third, second, first] && stored != [second, third, fourth, first]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_texel_tells_the_order_unless_another_order_reads_the_same() {
        assert!(tells_order([0, 0, 0, 255]));
        assert!(tells_order([1, 2, 1, 2]));
        assert!(!tells_order([7; 4]));
        assert!(!tells_order([1, 2, 2, 1]));
    }
}
