//! GL's part of the canary, beyond the copies that every object has.

use super::private::Private;
use super::{Direction, Export, GlObject, Producer, Staging, Twin};
use crate::cl::Result;
use crate::gl::{Channels, Component, Description, Format, Hidden, Target};
use crate::sharing::region::Region;

impl Twin {
    /// Clears its first layer, draws packed `texels` into the corner of that, and flushes as an
    /// acquire would. False if GL cannot render to it.
    pub fn clear_and_draw(&self, size: [usize; 2], texels: &mut [u8]) -> Result<bool> {
        let twin = self.producer.gl_object();
        let Description::Image(image) = &twin.description else {
            return Ok(false);
        };
        Ok(twin.group.call(|hidden| {
            let has_rendered = hidden.clear_first_layer(twin.object, image.format)?
                && hidden.draw_to_first_layer(twin.object, image, size, texels)?;
            hidden.finish_for_export([twin.object].into_iter())?;
            Ok(has_rendered)
        })?)
    }
}

impl Staging {
    /// Whether `texels`, which are of four bytes, come back from an image that GL has filled from
    /// this buffer and read into it again. What the buffer held is lost.
    pub fn carries_pixels(&self, texels: &[u8]) -> Result<bool> {
        let (group, size) = (&self.buffer.group, [texels.len() / 4, 1, 1]);
        let format = Format::new(Channels::Rgba, Component::Unorm8);
        let create = |hidden: &Hidden| hidden.create_image(Target::TEXTURE_2D, format, size, 1);
        let image = GlObject::of_twin(group, Private::new(group, create)?)?;
        let mut parts = [(0, texels.to_vec())];
        self.copy_on_host(Direction::ToGl, &mut parts)?;
        image.copy_staged(Direction::ToGl, Region::whole(size), self)?;
        parts[0].1.fill(0);
        self.copy_on_host(Direction::ToGl, &mut parts)?;
        image.copy_staged(Direction::ToOpenCl, Region::whole(size), self)?;
        self.copy_on_host(Direction::ToOpenCl, &mut parts)?;
        Ok(parts[0].1 == texels)
    }
}

impl GlObject {
    /// Whether a device on the same GPU is known to see its driver's buffers as GL does.
    pub fn has_known_buffers(&self) -> bool {
        self.group.quirks().has_known_buffers()
    }

    /// A private buffer of its driver's, and the export of its first `size` bytes.
    pub fn create_buffer_twin(&self, size: usize) -> Result<(Self, Export)> {
        // With a spare byte no upload covers the whole buffer, which would let GL replace its
        // storage.
        let buffer = Private::new(&self.group, |hidden| hidden.create_buffer(size + 1))?;
        let may_move = true;
        let export = |hidden: &Hidden| hidden.first_export(buffer.object, may_move);
        let export = Export::of_buffer(self.group.call(export)?, size)?;
        Ok((Self::of_twin(&self.group, buffer)?, export))
    }
}
