//! The identity that GL and OpenCL devices are matched by.

use std::{fmt, fs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

impl PciAddress {
    /// What a GL driver reports that is on no bus, such as llvmpipe.
    pub const NONE: Self = Self {
        domain: 0,
        bus: 0,
        device: 0,
        function: 0,
    };

    /// Of the machine's only GPU from this vendor. `None` if it has none or several.
    pub fn of_only_gpu(vendor: u16) -> Option<Self> {
        let nodes = fs::read_dir("/sys/class/drm").ok()?.flatten();
        let mut devices = nodes
            .filter(|node| node.file_name().as_encoded_bytes().starts_with(b"renderD"))
            .map(|node| node.path().join("device"))
            .filter(|device| {
                let id = fs::read_to_string(device.join("vendor"));
                id.is_ok_and(|id| id.trim() == format!("{vendor:#06x}"))
            });
        let (Some(device), None) = (devices.next(), devices.next()) else {
            return None;
        };
        Self::parse(fs::read_link(device).ok()?.file_name()?.to_str()?)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text
            .split([':', '.'])
            .map(|part| u32::from_str_radix(part, 16).ok());
        let mut next = || numbers.next().flatten();
        Some(Self {
            domain: next()?,
            bus: next()?,
            device: next()?,
            function: next()?,
        })
    }
}

impl fmt::Display for PciAddress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            domain,
            bus,
            device,
            function,
        } = self;
        write!(out, "{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
    }
}
