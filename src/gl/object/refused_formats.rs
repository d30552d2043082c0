//! The names of the internal formats that are never shared.

use crate::gl::sys::GLenum;

/// Runs of names whose values follow each other, each with the value of its first.
#[rustfmt::skip]
const RUNS: &[(GLenum, &[&str])] = &[
    (0x83A0, &["RGB_S3TC", "RGB4_S3TC", "RGBA_S3TC", "RGBA4_S3TC"]),
    (0x83F0, &[
        "COMPRESSED_RGB_S3TC_DXT1_EXT", "COMPRESSED_RGBA_S3TC_DXT1_EXT",
        "COMPRESSED_RGBA_S3TC_DXT3_EXT", "COMPRESSED_RGBA_S3TC_DXT5_EXT",
    ]),
    (0x86B0, &["COMPRESSED_RGB_FXT1_3DFX", "COMPRESSED_RGBA_FXT1_3DFX"]),
    (0x8C3D, &["RGB9_E5"]),
    (0x8C4C, &[
        "COMPRESSED_SRGB_S3TC_DXT1_EXT", "COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT",
        "COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT", "COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT",
    ]),
    (0x8C70, &[
        "COMPRESSED_LUMINANCE_LATC1_EXT", "COMPRESSED_SIGNED_LUMINANCE_LATC1_EXT",
        "COMPRESSED_LUMINANCE_ALPHA_LATC2_EXT", "COMPRESSED_SIGNED_LUMINANCE_ALPHA_LATC2_EXT",
    ]),
    (0x8D46, &["STENCIL_INDEX1", "STENCIL_INDEX4", "STENCIL_INDEX8", "STENCIL_INDEX16"]),
    (0x8D64, &["ETC1_RGB8_OES"]),
    (0x8DBB, &[
        "COMPRESSED_RED_RGTC1", "COMPRESSED_SIGNED_RED_RGTC1",
        "COMPRESSED_RG_RGTC2", "COMPRESSED_SIGNED_RG_RGTC2",
    ]),
    (0x8E8C, &[
        "COMPRESSED_RGBA_BPTC_UNORM", "COMPRESSED_SRGB_ALPHA_BPTC_UNORM",
        "COMPRESSED_RGB_BPTC_SIGNED_FLOAT", "COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT",
    ]),
    (0x9270, &[
        "COMPRESSED_R11_EAC", "COMPRESSED_SIGNED_R11_EAC",
        "COMPRESSED_RG11_EAC", "COMPRESSED_SIGNED_RG11_EAC",
        "COMPRESSED_RGB8_ETC2", "COMPRESSED_SRGB8_ETC2",
        "COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2", "COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2",
        "COMPRESSED_RGBA8_ETC2_EAC", "COMPRESSED_SRGB8_ALPHA8_ETC2_EAC",
    ]),
];

/// Each is followed by a format for each of [`ASTC_BLOCKS`].
const ASTC_RUNS: [(GLenum, &str); 2] = [(0x93B0, "RGBA"), (0x93D0, "SRGB8_ALPHA8")];

const ASTC_BLOCKS: [&str; 14] = [
    "4x4", "5x4", "5x5", "6x5", "6x6", "8x5", "8x6", "8x8", "10x5", "10x6", "10x8", "10x10",
    "12x10", "12x12",
];

/// `None` for a format that is not in the list, which may still be one that cannot be shared.
pub(super) fn name(internal: GLenum) -> Option<String> {
    let within = |first: GLenum, names: &[&'static str]| {
        names.get(internal.checked_sub(first)? as usize).copied()
    };
    let plain = |(first, names): &(_, &[_])| Some(format!("GL_{}", within(*first, names)?));
    let astc = |(first, channels): &(_, _)| {
        let block = within(*first, &ASTC_BLOCKS)?;
        Some(format!("GL_COMPRESSED_{channels}_ASTC_{block}_KHR"))
    };
    (RUNS.iter().find_map(plain)).or_else(|| ASTC_RUNS.iter().find_map(astc))
}
