//! The platform: one for the process, with a device for each Level Zero GPU.

use std::sync::OnceLock;

use super::{Device, Extension, HandleType, Object, Ref};
use crate::cl::sys::*;
use crate::{settings, ze};

pub struct Platform {
    pub devices: Vec<Ref<Device>>,
}

impl HandleType for Platform {
    const NAME: &'static str = "platform";
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Platform {
    /// The platform, or why there is none. It is never dropped.
    pub fn get() -> Result<&'static Object<Self>, &'static str> {
        static PLATFORM: OnceLock<Result<Ref<Platform>, String>> = OnceLock::new();
        let found = PLATFORM.get_or_init(|| {
            let devices = ze::devices()?.leak().iter().map(Device::new).collect();
            Ok(Object::new(Self { devices }))
        });
        found.as_deref().map_err(String::as_str)
    }

    /// A platform's version is its newest device's.
    pub fn is_3_1(&self) -> bool {
        self.devices.iter().any(|device| device.is_3_1())
    }

    /// The GPUs' maker, if programs that go by a list of vendors are to be told it.
    pub fn vendor_to_name(&self) -> Option<String> {
        settings::get()
            .vendor_name
            .then(|| self.devices[0].vendor())
    }

    /// Those that every device has.
    pub fn extensions(&self) -> Vec<Extension> {
        let mut lists = self.devices.iter().map(|device| device.extensions());
        let first = lists.next().unwrap_or_default();
        lists.fold(first, |mut common, list| {
            common.retain(|extension| list.contains(extension));
            common
        })
    }
}
