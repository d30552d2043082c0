//! 2D arrays that the application knows as multisample images.

use super::{ImageInfo, Mem};
use crate::cl::sys::*;
use crate::cl::{Multisample, Result, ensure};

impl Mem {
    pub fn present_as_multisample(&self, multisample: Multisample) -> Result<()> {
        let samples = multisample.samples as usize;
        let layers = self.shape().map_or(0, |shape| shape.size[2]);
        ensure!(
            self.kind() == CL_MEM_OBJECT_IMAGE2D_ARRAY
                && (layers == samples || multisample.is_array && layers.is_multiple_of(samples)),
            CL_INVALID_MEM_OBJECT,
            "this is not a 2D array with a layer for each of {samples} samples"
        );
        self.multisample.get_or_init(|| multisample);
        Ok(())
    }

    pub fn multisample(&self) -> Option<Multisample> {
        self.multisample.get().copied()
    }

    /// The type that the application is told.
    pub fn presented_kind(&self) -> cl_mem_object_type {
        match self.multisample() {
            Some(multisample) if !multisample.is_array => CL_MEM_OBJECT_IMAGE2D,
            _ => self.kind(),
        }
    }

    /// The object's `image` as the application is told of it, with a layer's samples counted as one.
    pub fn presented_image(&self, mut image: ImageInfo) -> ImageInfo {
        if let Some(Multisample { samples, is_array }) = self.multisample() {
            image.shape.kind = self.presented_kind();
            image.shape.size[2] /= samples as usize;
            image.layout.slice_pitch *= if is_array { samples as usize } else { 0 };
        }
        image
    }
}
