//! Images and samplers.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use super::error::optional;
use super::loader::{Owned, create};
use super::sys::*;
use super::{Device, Memory, Result};
use crate::dmabuf::{Layout, Modifier};

#[derive(Clone, Copy, PartialEq)]
pub struct ImageFormat {
    pub raw: ze_image_format_t,
    pub srgb: bool,
    pub element_size: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ImageDesc {
    /// One of the `ZE_IMAGE_TYPE_*` values.
    pub kind: u32,
    pub format: ImageFormat,
    /// A 1D array's layers come second and a 2D array's third. Unused axes are 1.
    pub size: [usize; 3],
}

pub struct Image {
    raw: Owned,
    pub desc: ImageDesc,
    /// Level Zero's copies between such an image and memory take its pitches for the memory's too.
    pub is_pitched: bool,
    /// What a pitched image lies in. Declared last, so that it outlives the handle.
    pub(super) _memory: Option<Arc<Memory>>,
}

impl Image {
    /// An image with memory and a layout of its own.
    pub fn new(device: &Device, desc: &ImageDesc) -> Result<Self> {
        // SAFETY: the chain is empty.
        unsafe { Self::with_chain(device, desc, std::ptr::null()) }
    }

    /// An image over rows in `memory`.
    pub fn over(
        device: &Device,
        desc: &ImageDesc,
        memory: &Arc<Memory>,
        layout: &Layout,
    ) -> Result<Self> {
        let pitch = ze_custom_pitch_exp_desc_t {
            rowPitch: layout.row_pitch,
            slicePitch: layout.slice_pitch,
            ..Tagged::new()
        };
        let mut pitched = ze_image_pitched_exp_desc_t::new();
        pitched.ptr = (memory.address() + layout.offset) as *mut c_void;
        if desc.kind != ZE_IMAGE_TYPE_BUFFER {
            pitched.pNext = (&raw const pitch).cast();
        }
        // SAFETY: the chain outlives the call, and the memory outlives the image.
        let image = unsafe { Self::with_chain(device, desc, (&raw const pitched).cast()) }?;
        Ok(Self {
            is_pitched: true,
            _memory: Some(memory.clone()),
            ..image
        })
    }

    /// # Safety
    /// `chain` is null or a valid chain of descriptors that extend `ze_image_desc_t`.
    pub(super) unsafe fn with_chain(
        device: &Device,
        desc: &ImageDesc,
        chain: *const c_void,
    ) -> Result<Self> {
        let srgb = ze_srgb_ext_desc_t {
            pNext: chain,
            sRGB: 1,
            ..Tagged::new()
        };
        let [width, second, third] = desc.size;
        let (height, depth, layers) = match desc.kind {
            ZE_IMAGE_TYPE_1DARRAY => (1, 1, second),
            ZE_IMAGE_TYPE_2DARRAY => (second, 1, third),
            _ => (second, third, 0),
        };
        let c_desc = ze_image_desc_t {
            pNext: if desc.format.srgb {
                (&raw const srgb).cast()
            } else {
                chain
            },
            flags: ZE_IMAGE_FLAG_KERNEL_WRITE,
            r#type: desc.kind,
            format: desc.format.raw,
            width: width as u64,
            height: height as u32,
            depth: depth as u32,
            arraylevels: layers as u32,
            ..Tagged::new()
        };
        let context = device.driver.context();
        // SAFETY: the caller's promise.
        let raw = unsafe { create!(zeImageCreate(context, device.raw, &c_desc), zeImageDestroy) }?;
        Ok(Self {
            raw,
            desc: *desc,
            is_pitched: false,
            _memory: None,
        })
    }

    pub fn raw(&self) -> Handle {
        self.raw.raw()
    }
}

/// Abilities that no query tells, found by making a small image on first need. Drivers refuse
/// descriptors that they do not know.
#[derive(Default)]
pub(super) struct Probes {
    srgb: OnceLock<bool>,
    pitched: [OnceLock<bool>; ZE_IMAGE_TYPE_BUFFER as usize + 1],
}

impl Device {
    pub fn takes_srgb(&self) -> Result<bool> {
        self.probe(&self.probes.srgb, || {
            Image::new(self, &small_image(ZE_IMAGE_TYPE_2D, true))
        })
    }

    /// Whether [`Image::over`] works for images of this type.
    pub fn takes_pitched(&'static self, kind: u32) -> Result<bool> {
        self.probe(&self.probes.pitched[kind as usize], || {
            let is_layered = matches!(
                kind,
                ZE_IMAGE_TYPE_1DARRAY | ZE_IMAGE_TYPE_2DARRAY | ZE_IMAGE_TYPE_3D
            );
            let slice_pitch = if is_layered { 256 } else { 0 };
            let layout = Layout {
                modifier: Modifier::LINEAR,
                offset: 0,
                row_pitch: 256,
                slice_pitch,
            };
            let memory = Arc::new(Memory::on_device(self, 4096)?);
            Image::over(self, &small_image(kind, false), &memory, &layout)
        })
    }

    fn probe(
        &self,
        known: &OnceLock<bool>,
        attempt: impl FnOnce() -> Result<Image>,
    ) -> Result<bool> {
        if let Some(answer) = known.get() {
            return Ok(*answer);
        }
        let answer = self.has_images() && optional(attempt())?.is_some();
        Ok(*known.get_or_init(|| answer))
    }
}

pub(super) fn small_image(kind: u32, srgb: bool) -> ImageDesc {
    let raw = ze_image_format_t {
        layout: ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
        r#type: ZE_IMAGE_FORMAT_TYPE_UNORM,
        x: ZE_IMAGE_FORMAT_SWIZZLE_R,
        y: ZE_IMAGE_FORMAT_SWIZZLE_G,
        z: ZE_IMAGE_FORMAT_SWIZZLE_B,
        w: ZE_IMAGE_FORMAT_SWIZZLE_A,
    };
    ImageDesc {
        kind,
        format: ImageFormat {
            raw,
            srgb,
            element_size: 4,
        },
        size: [16, 1, 1],
    }
}

pub struct Sampler(Owned);

impl Sampler {
    pub fn new(
        device: &Device,
        address_mode: u32,
        filter_mode: u32,
        normalized: bool,
    ) -> Result<Self> {
        let desc = ze_sampler_desc_t {
            addressMode: address_mode,
            filterMode: filter_mode,
            isNormalized: normalized.into(),
            ..Tagged::new()
        };
        let context = device.driver.context();
        // SAFETY: the descriptor outlives the call.
        unsafe {
            create!(
                zeSamplerCreate(context, device.raw, &desc),
                zeSamplerDestroy
            )
        }
        .map(Self)
    }

    pub fn raw(&self) -> Handle {
        self.0.raw()
    }
}
