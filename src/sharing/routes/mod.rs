//! The three routes. Each makes its memory object, and enqueues its part of an acquire or release.

pub mod choice;
pub mod copy;
pub mod staged;
pub mod zero_copy;

use std::sync::Arc;

use super::formats;
use super::object::Source;
use super::owned::{Backing, Owned};
use crate::cl::Result;
use crate::gl::{Description, Pixels, Region};

/// How an object's contents reach its `cl_mem`.
#[derive(Clone)]
pub enum Link {
    ZeroCopy(zero_copy::Alias),
    Staged(Arc<staged::Stage>),
    /// `imported` is true of an object that was zero-copy until GL replaced its storage.
    Copy {
        imported: bool,
    },
}

/// Memory of the driver's own, in the shape of the source.
fn allocate(source: &Source) -> Result<Owned> {
    let (driver, context) = (source.context.driver(), source.context.raw());
    let Description::Image(image) = source.description else {
        return driver.new_buffer(context, source.access(), packed_size(&source.description));
    };
    // OpenGL ES cannot read every level and format back, and that is better said now.
    if source.group.is_es() && source.depth_stencil().is_none() {
        let mut texel = vec![0; image.format.texel_size()];
        source.group.call(|hidden| {
            hidden.read_image(
                source.object,
                &image,
                Pixels::in_bytes(&mut texel, image.format, Region::whole([1; 3]))?,
            )
        })?;
    }
    let shape = formats::image_shape(source.object.target.kind, image.format, image.size);
    // SAFETY: no host memory is named.
    unsafe { driver.new_image(context, source.access(), &shape, Backing::Own) }
}

fn packed_size(description: &Description) -> usize {
    match description {
        Description::Bytes(range, _) => range.size,
        Description::Image(image) => Region::whole(image.size).texels() * image.format.texel_size(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Acquire.
    ToOpenCl,
    /// Release.
    ToGl,
}
