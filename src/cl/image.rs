//! Image formats and shapes as plain data.
#![allow(non_upper_case_globals)] // `CL_Rx` and its like, as patterns.

use std::fmt;

use super::error::named;
use super::sys::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

impl ImageFormat {
    pub const fn new(order: cl_channel_order, data_type: cl_channel_type) -> Self {
        Self { order, data_type }
    }

    /// Bytes in one texel, or `None` if the specification does not allow the combination.
    pub fn element_size(self) -> Option<usize> {
        let channel = match (self.order, self.data_type) {
            (CL_RGB | CL_RGBx, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555) => return Some(2),
            (CL_RGB | CL_RGBx, CL_UNORM_INT_101010) => return Some(4),
            (CL_RGBA, CL_UNORM_INT_101010_2) => return Some(4),
            (CL_DEPTH_STENCIL, CL_UNORM_INT24) => return Some(4),
            (CL_DEPTH_STENCIL, CL_FLOAT) => return Some(8),
            (_, CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8) => 1,
            (_, CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16) => 2,
            (_, CL_HALF_FLOAT) => 2,
            (_, CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT) => 4,
            _ => return None,
        };
        let channels = match self.order {
            CL_R | CL_A => 1,
            CL_INTENSITY | CL_LUMINANCE if !self.is_integer() => 1,
            CL_DEPTH if matches!(self.data_type, CL_UNORM_INT16 | CL_FLOAT) => 1,
            CL_RG | CL_RA | CL_Rx => 2,
            CL_RGx => 3,
            CL_RGBA => 4,
            CL_BGRA | CL_ARGB | CL_ABGR if channel == 1 => 4,
            order if self.data_type == CL_UNORM_INT8 && order == CL_sRGB => 3,
            _ if self.data_type == CL_UNORM_INT8 && self.is_srgb() => 4,
            _ => return None,
        };
        Some(channels * channel)
    }

    pub fn is_srgb(self) -> bool {
        [CL_sRGB, CL_sRGBx, CL_sRGBA, CL_sBGRA].contains(&self.order)
    }

    /// True for the types that kernels read unnormalised.
    pub fn is_integer(self) -> bool {
        (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&self.data_type)
    }
}

impl From<cl_image_format> for ImageFormat {
    fn from(format: cl_image_format) -> Self {
        Self::new(format.image_channel_order, format.image_channel_data_type)
    }
}

impl From<ImageFormat> for cl_image_format {
    fn from(format: ImageFormat) -> Self {
        Self {
            image_channel_order: format.order,
            image_channel_data_type: format.data_type,
        }
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        const NAMES: &[(cl_uint, &str)] = named! {
            CL_R CL_A CL_RG CL_RA CL_RGB CL_RGBA CL_BGRA CL_ARGB CL_INTENSITY CL_LUMINANCE CL_Rx
            CL_RGx CL_RGBx CL_DEPTH CL_DEPTH_STENCIL CL_sRGB CL_sRGBx CL_sRGBA CL_sBGRA CL_ABGR
            CL_SNORM_INT8 CL_SNORM_INT16 CL_UNORM_INT8 CL_UNORM_INT16 CL_UNORM_SHORT_565
            CL_UNORM_SHORT_555 CL_UNORM_INT_101010 CL_SIGNED_INT8 CL_SIGNED_INT16 CL_SIGNED_INT32
            CL_UNSIGNED_INT8 CL_UNSIGNED_INT16 CL_UNSIGNED_INT32 CL_HALF_FLOAT CL_FLOAT
            CL_UNORM_INT24 CL_UNORM_INT_101010_2
        };
        let name = |wanted| match NAMES.iter().find(|(value, _)| *value == wanted) {
            Some((_, name)) => (*name).to_owned(),
            None => format!("{wanted:#x}"),
        };
        write!(out, "{}/{}", name(self.order), name(self.data_type))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageShape {
    /// One of the `CL_MEM_OBJECT_IMAGE*` values.
    pub kind: cl_mem_object_type,
    pub format: ImageFormat,
    /// The whole image as an OpenCL region: a 1D array's layers come second, unused axes are 1.
    pub size: [usize; 3],
}

/// How a 2D array stands for a multisample image: sample `s` of layer `l` is in the array's layer
/// `l * samples + s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multisample {
    pub samples: u32,
    /// Whether the multisample image is an array itself.
    pub is_array: bool,
}
