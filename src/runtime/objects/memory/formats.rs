//! The image formats that the runtime has, and what Level Zero calls them.
#![allow(non_upper_case_globals)] // `CL_sRGBA`, as a pattern.

use super::super::Context;
use crate::cl::sys::*;
use crate::cl::{ImageFormat, ImageShape, Result, bail, ensure};
use crate::ze::{self, sys::*};

const R: u32 = ZE_IMAGE_FORMAT_SWIZZLE_R;
const G: u32 = ZE_IMAGE_FORMAT_SWIZZLE_G;
const B: u32 = ZE_IMAGE_FORMAT_SWIZZLE_B;
const A: u32 = ZE_IMAGE_FORMAT_SWIZZLE_A;
const ZERO: u32 = ZE_IMAGE_FORMAT_SWIZZLE_0;
const ONE: u32 = ZE_IMAGE_FORMAT_SWIZZLE_1;

struct ChannelOrder {
    name: cl_channel_order,
    /// Which of red, green, blue and alpha each stored channel is.
    stored: &'static [usize],
    swizzle: [u32; 4],
    /// Empty for all of `TYPES`.
    only: &'static [cl_channel_type],
}

#[rustfmt::skip]
const ORDERS: &[ChannelOrder] = &[
    ChannelOrder { name: CL_RGBA, stored: &[0, 1, 2, 3], swizzle: [R, G, B, A], only: &[] },
    ChannelOrder { name: CL_BGRA, stored: &[2, 1, 0, 3], swizzle: [B, G, R, A], only: &[CL_UNORM_INT8] },
    ChannelOrder { name: CL_R, stored: &[0], swizzle: [R, ZERO, ZERO, ONE], only: &[] },
    ChannelOrder { name: CL_RG, stored: &[0, 1], swizzle: [R, G, ZERO, ONE], only: &[] },
    ChannelOrder { name: CL_A, stored: &[3], swizzle: [ZERO, ZERO, ZERO, R], only: NO_INTEGERS },
    ChannelOrder { name: CL_LUMINANCE, stored: &[0], swizzle: [R, R, R, ONE], only: NO_INTEGERS },
    ChannelOrder { name: CL_INTENSITY, stored: &[0], swizzle: [R, R, R, R], only: NO_INTEGERS },
    ChannelOrder { name: CL_DEPTH, stored: &[0], swizzle: [R, ZERO, ZERO, ONE],
        only: &[CL_UNORM_INT16, CL_FLOAT] },
    ChannelOrder { name: CL_sRGBA, stored: &[0, 1, 2, 3], swizzle: [R, G, B, A], only: &[CL_UNORM_INT8] },
];

const NO_INTEGERS: &[cl_channel_type] = &[
    CL_UNORM_INT8,
    CL_UNORM_INT16,
    CL_SNORM_INT8,
    CL_SNORM_INT16,
    CL_HALF_FLOAT,
    CL_FLOAT,
];

const TYPES: &[(cl_channel_type, u32)] = &[
    (CL_UNORM_INT8, ZE_IMAGE_FORMAT_TYPE_UNORM),
    (CL_UNORM_INT16, ZE_IMAGE_FORMAT_TYPE_UNORM),
    (CL_SNORM_INT8, ZE_IMAGE_FORMAT_TYPE_SNORM),
    (CL_SNORM_INT16, ZE_IMAGE_FORMAT_TYPE_SNORM),
    (CL_SIGNED_INT8, ZE_IMAGE_FORMAT_TYPE_SINT),
    (CL_SIGNED_INT16, ZE_IMAGE_FORMAT_TYPE_SINT),
    (CL_SIGNED_INT32, ZE_IMAGE_FORMAT_TYPE_SINT),
    (CL_UNSIGNED_INT8, ZE_IMAGE_FORMAT_TYPE_UINT),
    (CL_UNSIGNED_INT16, ZE_IMAGE_FORMAT_TYPE_UINT),
    (CL_UNSIGNED_INT32, ZE_IMAGE_FORMAT_TYPE_UINT),
    (CL_HALF_FLOAT, ZE_IMAGE_FORMAT_TYPE_FLOAT),
    (CL_FLOAT, ZE_IMAGE_FORMAT_TYPE_FLOAT),
];

/// By channels and bytes in a texel.
const LAYOUTS: &[((usize, usize), u32)] = &[
    ((1, 1), ZE_IMAGE_FORMAT_LAYOUT_8),
    ((1, 2), ZE_IMAGE_FORMAT_LAYOUT_16),
    ((1, 4), ZE_IMAGE_FORMAT_LAYOUT_32),
    ((2, 2), ZE_IMAGE_FORMAT_LAYOUT_8_8),
    ((2, 4), ZE_IMAGE_FORMAT_LAYOUT_16_16),
    ((2, 8), ZE_IMAGE_FORMAT_LAYOUT_32_32),
    ((4, 4), ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8),
    ((4, 8), ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16),
    ((4, 16), ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32),
];

const KINDS: &[(cl_mem_object_type, u32)] = &[
    (CL_MEM_OBJECT_IMAGE1D, ZE_IMAGE_TYPE_1D),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ZE_IMAGE_TYPE_BUFFER),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ZE_IMAGE_TYPE_1DARRAY),
    (CL_MEM_OBJECT_IMAGE2D, ZE_IMAGE_TYPE_2D),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ZE_IMAGE_TYPE_2DARRAY),
    (CL_MEM_OBJECT_IMAGE3D, ZE_IMAGE_TYPE_3D),
];

fn look_up<K: PartialEq>(table: &[(K, u32)], key: K) -> Option<u32> {
    table
        .iter()
        .find(|(known, _)| *known == key)
        .map(|(_, value)| *value)
}

fn order_of(format: ImageFormat) -> Option<&'static ChannelOrder> {
    let has_type =
        |order: &&ChannelOrder| order.only.is_empty() || order.only.contains(&format.data_type);
    ORDERS
        .iter()
        .find(|order| order.name == format.order)
        .filter(has_type)
}

pub fn is_image_type(kind: cl_mem_object_type) -> bool {
    look_up(KINDS, kind).is_some()
}

/// The formats that images of this type may have under these flags.
pub fn supported(
    context: &Context,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
) -> Result<Vec<ImageFormat>> {
    let devices = || context.devices.iter().filter(|device| device.has_images());
    let is_read_only =
        flags & (CL_MEM_READ_ONLY | CL_MEM_KERNEL_READ_AND_WRITE) == CL_MEM_READ_ONLY;
    let has_srgb = devices().try_fold(is_read_only, |all, device| {
        if all {
            device.ze.takes_srgb()
        } else {
            Ok(false)
        }
    })?;
    let has_order = |order: &&ChannelOrder| match order.name {
        _ if devices().next().is_none() => false,
        CL_sRGBA => has_srgb,
        // They are one-channel images with a swizzle, which Intel's drivers only ever read through.
        CL_A | CL_LUMINANCE | CL_INTENSITY => is_read_only,
        CL_DEPTH => matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY),
        _ => true,
    };
    let with_types = |order: &'static ChannelOrder| {
        TYPES
            .iter()
            .map(|(name, _)| ImageFormat::new(order.name, *name))
    };
    let formats = ORDERS.iter().filter(has_order).flat_map(with_types);
    Ok(formats
        .filter(|format| order_of(*format).is_some())
        .collect())
}

pub fn check_supported(context: &Context, flags: cl_mem_flags, shape: &ImageShape) -> Result<()> {
    ensure!(
        supported(context, flags, shape.kind)?.contains(&shape.format),
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
        "the device has no {} images of this type and access",
        shape.format
    );
    Ok(())
}

pub fn describe(shape: &ImageShape) -> Result<ze::ImageDesc> {
    let translate = || {
        let (order, element_size) = (order_of(shape.format)?, shape.format.element_size()?);
        let [x, y, z, w] = order.swizzle;
        let layout = look_up(LAYOUTS, (order.stored.len(), element_size))?;
        let raw = ze_image_format_t {
            layout,
            r#type: look_up(TYPES, shape.format.data_type)?,
            x,
            y,
            z,
            w,
        };
        let format = ze::ImageFormat {
            raw,
            srgb: shape.format.is_srgb(),
            element_size,
        };
        Some(ze::ImageDesc {
            kind: look_up(KINDS, shape.kind)?,
            format,
            size: shape.size,
        })
    };
    match translate() {
        Some(desc) => Ok(desc),
        None => bail!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the device has no {} images",
            shape.format
        ),
    }
}

/// The bytes of one texel. `color` holds the bits of four floats or integers, as the format asks.
pub fn texel(format: ImageFormat, color: [u32; 4]) -> Vec<u8> {
    let stored = order_of(format).map_or(&[][..], |order| order.stored);
    let channel = |&index: &usize| {
        let bytes = format.element_size().unwrap_or(0) / stored.len();
        let bits = match color[index] {
            bits if format.is_srgb() && index < 3 => encode_srgb(f32::from_bits(bits)).to_bits(),
            bits => bits,
        };
        convert(format.data_type, bits, 8 * bytes as u32)
            .to_le_bytes()
            .into_iter()
            .take(bytes)
    };
    stored.iter().flat_map(channel).collect()
}

/// Rounds to even and saturates, as a kernel's write does. The result is in the low `width` bits.
fn convert(data_type: cl_channel_type, bits: u32, width: u32) -> u32 {
    let (value, unsigned_max) = (f32::from_bits(bits), u32::MAX >> (32 - width));
    let signed_max = (unsigned_max / 2) as i32;
    let signed = |number: i32| number.clamp(-signed_max - 1, signed_max) as u32;
    match look_up(TYPES, data_type) {
        Some(ZE_IMAGE_FORMAT_TYPE_UNORM) => {
            ((value * unsigned_max as f32).round_ties_even() as u32).min(unsigned_max)
        }
        Some(ZE_IMAGE_FORMAT_TYPE_SNORM) => {
            signed((value * signed_max as f32).round_ties_even() as i32)
        }
        Some(ZE_IMAGE_FORMAT_TYPE_UINT) => bits.min(unsigned_max),
        Some(ZE_IMAGE_FORMAT_TYPE_SINT) => signed(bits as i32),
        _ if width == 16 => half::f16::from_f32(value).to_bits().into(),
        _ => bits,
    }
}

fn encode_srgb(linear: f32) -> f32 {
    if linear < 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fill_colour_is_ordered_rounded_and_saturated() {
        let floats = [0.5f32, -2.0, 2.0, f32::NAN].map(f32::to_bits);
        let of = |order, data_type, color| texel(ImageFormat::new(order, data_type), color);
        assert_eq!(of(CL_BGRA, CL_UNORM_INT8, floats), [255, 0, 128, 0]);
        assert_eq!(of(CL_sRGBA, CL_UNORM_INT8, floats), [188, 0, 255, 0]);
        assert_eq!(of(CL_RGBA, CL_SNORM_INT8, floats), [64, 128, 127, 0]);
        assert_eq!(of(CL_RG, CL_HALF_FLOAT, floats), [0, 0x38, 0, 0xc0]);
        assert_eq!(
            of(CL_RG, CL_SIGNED_INT16, [70_000, -70_000i32 as u32, 0, 0]),
            [255, 127, 0, 128]
        );
    }
}
