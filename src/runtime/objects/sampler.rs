//! Samplers.

use super::{Context, Device, HandleType, Object, Ref};
use crate::cl::sys::*;
use crate::cl::{Result, bail};
use crate::ze::{self, sys::*};

#[derive(Clone, Copy)]
pub struct Sampling {
    pub normalized: bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

pub struct Sampler {
    /// One for each device of the context that has images.
    per_device: Vec<Option<ze::Sampler>>,
    pub sampling: Sampling,
    /// As the application gave them.
    pub properties: Vec<cl_sampler_properties>,
    pub context: Ref<Context>,
}

impl HandleType for Sampler {
    const NAME: &'static str = "sampler";
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    pub fn new(
        context: &Object<Context>,
        sampling: Sampling,
        properties: &[cl_sampler_properties],
    ) -> Result<Ref<Self>> {
        let addressing = match sampling.addressing {
            CL_ADDRESS_NONE => ZE_SAMPLER_ADDRESS_MODE_NONE,
            CL_ADDRESS_CLAMP_TO_EDGE => ZE_SAMPLER_ADDRESS_MODE_CLAMP,
            CL_ADDRESS_CLAMP => ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
            CL_ADDRESS_REPEAT => ZE_SAMPLER_ADDRESS_MODE_REPEAT,
            CL_ADDRESS_MIRRORED_REPEAT => ZE_SAMPLER_ADDRESS_MODE_MIRROR,
            other => bail!(CL_INVALID_VALUE, "{other:#x} is not an addressing mode"),
        };
        let filter = match sampling.filter {
            CL_FILTER_NEAREST => ZE_SAMPLER_FILTER_MODE_NEAREST,
            CL_FILTER_LINEAR => ZE_SAMPLER_FILTER_MODE_LINEAR,
            other => bail!(CL_INVALID_VALUE, "{other:#x} is not a filter mode"),
        };
        let create = |device: &Ref<Device>| {
            let create = || ze::Sampler::new(device.ze, addressing, filter, sampling.normalized);
            device.has_images().then(create).transpose()
        };
        Ok(Object::new(Self {
            per_device: context
                .devices
                .iter()
                .map(create)
                .collect::<ze::Result<_>>()?,
            sampling,
            properties: properties.into(),
            context: context.share(),
        }))
    }

    pub fn on(&self, device: &Object<Device>) -> Result<&ze::Sampler> {
        match &self.per_device[self.context.index_of(device)?] {
            Some(sampler) => Ok(sampler),
            None => bail!(CL_INVALID_OPERATION, "the device has no samplers"),
        }
    }
}
