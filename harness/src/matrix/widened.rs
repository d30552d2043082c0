//! The formats that OpenCL lacks, and the wider texels that it must show for them.

use Channel::*;

use super::formats::{colour, depth};
use super::{Channel, TexelFormat};
use crate::gl::{Api, Transfer, legacy, raw as gl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widened {
    /// For each channel that is shown, its first bit in a texel of GL's and how many it has there.
    pub(super) fields: [(usize, usize); 4],
    /// The size of a channel that is shown.
    pub(super) bytes: usize,
    /// GL packs the channels into one number.
    pub(super) is_packed: bool,
    on_es: bool,
}

const MISSING: (usize, usize) = (0, 0);

impl Widened {
    /// Whether it has alpha, luminance or intensity alone, as the core profile does not allow.
    fn is_legacy(self) -> bool {
        self.fields[0] == self.fields[1]
    }

    /// Whether `api` has a GL object of this target in `format`.
    pub(super) fn exists(self, format: &TexelFormat, target: u32, api: Api) -> bool {
        let in_api = match api {
            Api::Core => !self.is_legacy(),
            Api::Compatibility => true,
            Api::Es => self.on_es,
        };
        let has_three_words = !self.is_packed && format.transfer.bytes == 12;
        let es_renders = self.is_packed || format.internal == gl::RGB8;
        in_api
            && match target {
                gl::TEXTURE_BUFFER => has_three_words || self.is_legacy(),
                gl::RENDERBUFFER => api != Api::Es || es_renders,
                // The faces differ in nothing that a format bears on.
                gl::TEXTURE_CUBE_MAP_POSITIVE_X..gl::TEXTURE_CUBE_MAP_NEGATIVE_Z => false,
                _ => true,
            }
    }

    fn field(self, texel: &[u8], channel: usize) -> u64 {
        let (first, bits) = self.fields[channel];
        let all = (texel.iter().rev()).fold(0u128, |all, byte| all << 8 | u128::from(*byte));
        (all >> first) as u64 & ((1 << bits) - 1)
    }

    /// The texels that OpenCL shows for GL's.
    pub(super) fn show(self, format: &TexelFormat, texels: &[u8]) -> Vec<u8> {
        let show = |texel, channel: usize| {
            let (bits, shown_bits) = (self.fields[channel].1, 8 * self.bytes);
            let (value, [max, shown_max]) = (
                self.field(texel, channel),
                [bits, shown_bits].map(|bits| (1u64 << bits) - 1),
            );
            match (format.channel, bits) {
                (_, 0) if channel < 3 => 0,
                (Unorm | Srgb, 0) => shown_max,
                (Snorm, 0) => shown_max / 2,
                (Float, 0) if self.bytes == 2 => 0x3C00,
                (Float, 0) => 1f32.to_bits().into(),
                (_, 0) => 1,
                (Float, 24) => ((value as f64 / max as f64) as f32).to_bits().into(),
                (Float, 10 | 11) => value << (15 - bits),
                (Unorm, _) => (value * shown_max + max / 2) / max,
                _ => value,
            }
        };
        let mut shown = Vec::new();
        for texel in texels.chunks(format.transfer.bytes) {
            for channel in 0..format.channels {
                shown.extend(&show(texel, channel).to_le_bytes()[..self.bytes]);
            }
        }
        shown
    }
}

/// Gives one value to the bits of packed texels that GL does not store.
pub(super) fn settle_spare_bits(format: &TexelFormat, mut texels: Vec<u8>) -> Vec<u8> {
    let words = texels.chunks_mut(4);
    match format.internal {
        // Mesa truncates, and others round.
        gl::DEPTH_COMPONENT24 => words.for_each(|word| word[0] = word[3].saturating_add(0x40)),
        gl::RGB10 => words.for_each(|word| word[3] |= 0xC0),
        _ => {}
    }
    texels
}

/// The `format` of a transfer, and the stored channels that red, green, blue and alpha show.
type Layout = (u32, [Option<usize>; 4]);

const fn channels(
    name: &'static str,
    internal: u32,
    (layout, sources): Layout,
    channel: Channel,
    bytes: usize,
) -> TexelFormat {
    let mut row = colour(name, internal, 4, channel, bytes);
    let (mut fields, mut count, mut index) = ([MISSING; 4], 0, 0);
    while index < 4 {
        if let Some(source) = sources[index] {
            fields[index] = (8 * bytes * source, 8 * bytes);
            count = source + 1;
        }
        index += 1;
    }
    row.transfer = Transfer::new(layout, row.transfer.kind, count * bytes);
    row.widened = Some(Widened {
        fields,
        bytes,
        is_packed: false,
        on_es: count == 3 || internal == layout,
    });
    row
}

const fn packed(
    mut row: TexelFormat,
    transfer: Transfer,
    fields: [(usize, usize); 4],
) -> TexelFormat {
    row.widened = Some(Widened {
        fields,
        bytes: row.transfer.bytes / row.channels,
        is_packed: true,
        on_es: row.internal != gl::RGB10,
    });
    row.transfer = transfer;
    row
}

const RGB: Layout = (gl::RGB, [Some(0), Some(1), Some(2), None]);
const RGB_INTEGER: Layout = (gl::RGB_INTEGER, RGB.1);
const ALPHA: Layout = (gl::ALPHA, [None, None, None, Some(0)]);
const LUMINANCE: Layout = (legacy::LUMINANCE, [Some(0), Some(0), Some(0), None]);
const LUMINANCE_ALPHA: Layout = (
    legacy::LUMINANCE_ALPHA,
    [Some(0), Some(0), Some(0), Some(1)],
);
const INTENSITY: Layout = (legacy::LUMINANCE, [Some(0); 4]);

const TEN_BITS: [(usize, usize); 4] = [(0, 10), (10, 10), (20, 10), (30, 2)];

#[rustfmt::skip]
pub(super) static FORMATS: &[TexelFormat] = &[
    channels("GL_RGB",         gl::RGB,         RGB,         Unorm,    1),
    channels("GL_RGB8",        gl::RGB8,        RGB,         Unorm,    1),
    channels("GL_RGB16",       gl::RGB16,       RGB,         Unorm,    2),
    channels("GL_SRGB8",       gl::SRGB8,       RGB,         Srgb,     1),
    channels("GL_RGB8_SNORM",  gl::RGB8_SNORM,  RGB,         Snorm,    1),
    channels("GL_RGB16_SNORM", gl::RGB16_SNORM, RGB,         Snorm,    2),
    channels("GL_RGB16F",      gl::RGB16F,      RGB,         Float,    2),
    channels("GL_RGB32F",      gl::RGB32F,      RGB,         Float,    4),
    channels("GL_RGB8I",       gl::RGB8I,       RGB_INTEGER, Signed,   1),
    channels("GL_RGB16I",      gl::RGB16I,      RGB_INTEGER, Signed,   2),
    channels("GL_RGB32I",      gl::RGB32I,      RGB_INTEGER, Signed,   4),
    channels("GL_RGB8UI",      gl::RGB8UI,      RGB_INTEGER, Unsigned, 1),
    channels("GL_RGB16UI",     gl::RGB16UI,     RGB_INTEGER, Unsigned, 2),
    channels("GL_RGB32UI",     gl::RGB32UI,     RGB_INTEGER, Unsigned, 4),
    channels("GL_ALPHA",             gl::ALPHA,                 ALPHA,           Unorm, 1),
    channels("GL_ALPHA16",           legacy::ALPHA16,           ALPHA,           Unorm, 2),
    channels("GL_LUMINANCE",         legacy::LUMINANCE,         LUMINANCE,       Unorm, 1),
    channels("GL_LUMINANCE16",       legacy::LUMINANCE16,       LUMINANCE,       Unorm, 2),
    channels("GL_LUMINANCE32F_ARB",  legacy::LUMINANCE32F_ARB,  LUMINANCE,       Float, 4),
    channels("GL_LUMINANCE_ALPHA",   legacy::LUMINANCE_ALPHA,   LUMINANCE_ALPHA, Unorm, 1),
    channels("GL_LUMINANCE8_ALPHA8", legacy::LUMINANCE8_ALPHA8, LUMINANCE_ALPHA, Unorm, 1),
    channels("GL_INTENSITY8",        legacy::INTENSITY8,        INTENSITY,       Unorm, 1),
    channels("GL_INTENSITY16F_ARB",  legacy::INTENSITY16F_ARB,  INTENSITY,       Float, 2),
    packed(
        colour("GL_RGB565", gl::RGB565, 4, Unorm, 1),
        Transfer::new(gl::RGB, gl::UNSIGNED_SHORT_5_6_5, 2),
        [(11, 5), (5, 6), (0, 5), MISSING],
    ),
    packed(
        colour("GL_RGB5_A1", gl::RGB5_A1, 4, Unorm, 1),
        Transfer::new(gl::RGBA, gl::UNSIGNED_SHORT_5_5_5_1, 2),
        [(11, 5), (6, 5), (1, 5), (0, 1)],
    ),
    packed(
        colour("GL_RGBA4", gl::RGBA4, 4, Unorm, 1),
        Transfer::new(gl::RGBA, gl::UNSIGNED_SHORT_4_4_4_4, 2),
        [(12, 4), (8, 4), (4, 4), (0, 4)],
    ),
    packed(
        colour("GL_RGB10", gl::RGB10, 4, Unorm, 2),
        Transfer::new(gl::RGBA, gl::UNSIGNED_INT_2_10_10_10_REV, 4),
        [(0, 10), (10, 10), (20, 10), MISSING],
    ),
    packed(
        colour("GL_RGB10_A2", gl::RGB10_A2, 4, Unorm, 2),
        Transfer::new(gl::RGBA, gl::UNSIGNED_INT_2_10_10_10_REV, 4),
        TEN_BITS,
    ),
    packed(
        colour("GL_RGB10_A2UI", gl::RGB10_A2UI, 4, Unsigned, 2),
        Transfer::new(gl::RGBA_INTEGER, gl::UNSIGNED_INT_2_10_10_10_REV, 4),
        TEN_BITS,
    ),
    packed(
        colour("GL_R11F_G11F_B10F", gl::R11F_G11F_B10F, 4, Float, 2),
        Transfer::new(gl::RGB, gl::UNSIGNED_INT_10F_11F_11F_REV, 4),
        [(0, 11), (11, 11), (22, 10), MISSING],
    ),
    packed(
        depth("GL_DEPTH_COMPONENT24", gl::DEPTH_COMPONENT24, Float, 4),
        Transfer::new(gl::DEPTH_COMPONENT, gl::UNSIGNED_INT, 4),
        [(8, 24), MISSING, MISSING, MISSING],
    ),
];
