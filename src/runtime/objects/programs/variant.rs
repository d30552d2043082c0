//! What some launches need of a program's native code, and the SPIR-V that gives it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::compiler::il::{self, DepthFormat, Interface};

/// By default the compiler addresses a buffer with 32 bits, and at most this much of it.
pub const LARGEST_SMALL_BUFFER: u64 = (4 << 30) - (8 << 10);

/// The sample count that a program is first built for.
pub const USUAL_SAMPLES: u32 = 4;

/// Each need costs speed, so it is built only on demand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub large_buffers: bool,
    /// Kernels that ask about their range take an [`il::Geometry`].
    pub geometry: bool,
    /// Kernels require no work-group size, so that a launch's last groups can be smaller.
    pub any_group_size: bool,
    pub depth_format: DepthFormat,
    /// Of the multisample arrays, unless it is [`USUAL_SAMPLES`].
    pub array_samples: Option<u32>,
}

impl Variant {
    /// A program's modules for this variant. The kernels in `sub_group_sizes` must have that size.
    pub fn rewrite(
        self,
        modules: &[Arc<[u8]>],
        interface: &Interface,
        sub_group_sizes: &BTreeMap<&str, u32>,
    ) -> Result<Vec<Arc<[u8]>>, String> {
        let mut modules = modules.to_vec();
        if self.geometry {
            modules = Vec::from_iter(il::with_geometry(&modules)?.into_iter().map(Arc::from));
        }
        for module in &mut modules {
            if self.any_group_size {
                *module = il::with_any_group_size(module)?.into();
            }
            if !sub_group_sizes.is_empty() {
                *module = il::with_sub_group_sizes(module, sub_group_sizes)?.into();
            }
            if self.depth_format != DepthFormat::default() {
                *module = il::with_depth_format(module, self.depth_format)?.into();
            }
            if interface.has_multisample_images {
                let samples = self.array_samples.unwrap_or(USUAL_SAMPLES);
                *module = il::with_samples_as_layers(module, samples)?.into();
            }
        }
        Ok(modules)
    }
}
