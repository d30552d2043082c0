//! Whether an image made on a DMA-BUF descriptor would address a layout exactly.
//!
//! Intel's driver lays such an image out as it would one of its own, and never fails for a
//! mismatch. These are its rules, read in its source and held to the surface states it programs.

use super::ImageDesc;
use super::sys::*;
use crate::dmabuf::{Layout, Modifier};

/// The width of the pitch field of a surface state.
pub const MAX_ROW_PITCH: usize = 1 << 18;
/// The layers of a 1D array start at multiples of this many texels.
const LAYER_ALIGNMENT_1D: usize = 64;
/// The layers of a 2D array start at multiples of this many rows.
const LAYER_ALIGNMENT_2D: usize = 4;

/// What a driver does about the tiling of an image on a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TilingControl {
    /// Nothing is known of it, so no such image is made.
    Unknown,
    /// It picks the tiling and the pitch itself.
    Assumed,
    /// It can be told both.
    Described,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    modifier: Modifier,
    /// The value of `ImageTilingMode` in Intel's driver.
    pub mode: u32,
    /// Of a tile, in bytes. A pitch is a whole number of tiles.
    width: usize,
    /// Of a tile, in rows. The slices of a volume start on a row of tiles.
    height: usize,
}

#[rustfmt::skip]
const TILINGS: [Tiling; 4] = [
    Tiling { modifier: Modifier::LINEAR,  mode: 3, width: 1,   height: 1 },
    Tiling { modifier: Modifier::INTEL_X, mode: 0, width: 512, height: 8 },
    Tiling { modifier: Modifier::INTEL_Y, mode: 1, width: 128, height: 32 },
    Tiling { modifier: Modifier::INTEL_4, mode: 4, width: 128, height: 32 },
];

/// The tiling that the driver must be told, `None` if its own choice is exact, or why neither is.
pub fn tiling_to_describe(
    control: TilingControl,
    desc: &ImageDesc,
    layout: &Layout,
) -> Result<Option<Tiling>, String> {
    let Layout {
        modifier,
        offset,
        row_pitch,
        ..
    } = *layout;
    let Some(tiling) = TILINGS.into_iter().find(|row| row.modifier == modifier) else {
        return Err(format!("{modifier} is compressed or unknown"));
    };
    if control == TilingControl::Unknown || desc.kind == ZE_IMAGE_TYPE_BUFFER {
        return Err(format!(
            "the Level Zero driver cannot be given a {modifier} image of this type"
        ));
    }
    if offset != 0 {
        return Err(format!(
            "the Level Zero driver cannot start a {modifier} image at offset {offset}"
        ));
    }
    if matches!(desc.kind, ZE_IMAGE_TYPE_1D | ZE_IMAGE_TYPE_1DARRAY) {
        return check_1d(desc, layout).map(|()| None);
    }
    tiling.check_pitches(desc, layout)?;
    let own_pitch = row_size(desc).next_multiple_of(tiling.width);
    match (control, modifier) {
        (TilingControl::Described, _) => Ok(Some(tiling)),
        // Only Gen9 to Gen12 have Y tiles, and there they are what the driver picks.
        (_, Modifier::INTEL_Y) if row_pitch == own_pitch => Ok(None),
        (_, Modifier::INTEL_Y) => Err(format!(
            "the Level Zero driver would take pitch {own_pitch} for {row_pitch}, and cannot be told"
        )),
        _ => Err(format!(
            "the Level Zero driver cannot be told that an image is {modifier}"
        )),
    }
}

/// How far into the DMA-BUF the device may reach, for a layout that [`tiling_to_describe`] accepts.
pub fn extent(desc: &ImageDesc, layout: &Layout) -> usize {
    let [_, second, third] = desc.size;
    let tiling = TILINGS.iter().find(|row| row.modifier == layout.modifier);
    match (desc.kind, tiling) {
        (ZE_IMAGE_TYPE_1D | ZE_IMAGE_TYPE_1DARRAY, _) => {
            (second - 1) * layout.slice_pitch + row_size(desc)
        }
        (_, tiling) => {
            let rows = (third - 1) * (layout.slice_pitch / layout.row_pitch) + second;
            rows.next_multiple_of(tiling.map_or(1, |tiling| tiling.height)) * layout.row_pitch
        }
    }
}

/// These are always linear to the driver, and the hardware reads no row pitch for them.
fn check_1d(desc: &ImageDesc, layout: &Layout) -> Result<(), String> {
    let [width, layers, _] = desc.size;
    if layout.modifier != Modifier::LINEAR {
        let modifier = layout.modifier;
        return Err(format!("the Level Zero driver has no {modifier} 1D images"));
    }
    let own = width.next_multiple_of(LAYER_ALIGNMENT_1D) * desc.format.element_size;
    check_slice_pitch(layers, layout.slice_pitch, own)
}

impl Tiling {
    fn check_pitches(self, desc: &ImageDesc, layout: &Layout) -> Result<(), String> {
        let [_, height, layers] = desc.size;
        let (pitch, unit) = (layout.row_pitch, self.width.max(desc.format.element_size));
        if !(row_size(desc)..=MAX_ROW_PITCH).contains(&pitch) || !pitch.is_multiple_of(unit) {
            let (modifier, row) = (self.modifier, row_size(desc));
            return Err(format!(
                "pitch {pitch} is impossible for {modifier} rows of {row} bytes"
            ));
        }
        let alignment = match desc.kind {
            ZE_IMAGE_TYPE_3D => self.height.max(LAYER_ALIGNMENT_2D),
            _ => LAYER_ALIGNMENT_2D,
        };
        let own = height.next_multiple_of(alignment) * pitch;
        check_slice_pitch(layers, layout.slice_pitch, own)
    }
}

/// No descriptor changes the slice pitch that reaches the hardware.
fn check_slice_pitch(layers: usize, wanted: usize, own: usize) -> Result<(), String> {
    if layers > 1 && wanted != own {
        return Err(format!(
            "the Level Zero driver would take slice pitch {own} for {wanted}, and cannot be told"
        ));
    }
    Ok(())
}

fn row_size(desc: &ImageDesc) -> usize {
    desc.size[0] * desc.format.element_size
}

#[cfg(test)]
mod tests {
    use super::TilingControl::*;
    use super::*;
    use crate::ze::image::small_image;

    fn rgba8(kind: u32, size: [usize; 3]) -> ImageDesc {
        ImageDesc {
            size,
            ..small_image(kind, false)
        }
    }

    fn layout(modifier: Modifier, row_pitch: usize, slice_rows: usize) -> Layout {
        Layout {
            modifier,
            offset: 0,
            row_pitch,
            slice_pitch: slice_rows * row_pitch,
        }
    }

    fn mode(control: TilingControl, desc: ImageDesc, layout: Layout) -> Option<Option<u32>> {
        let answer = tiling_to_describe(control, &desc, &layout).ok();
        answer.map(|tiling| tiling.map(|tiling| tiling.mode))
    }

    #[test]
    fn a_driver_that_cannot_be_told_gets_only_its_own_y_layout() {
        let image = rgba8(ZE_IMAGE_TYPE_2D, [300, 200, 1]);
        let with = |modifier, pitch| mode(Assumed, image, layout(modifier, pitch, 0));
        assert_eq!(with(Modifier::INTEL_Y, 1280), Some(None));
        assert_eq!(with(Modifier::INTEL_Y, 1536), None);
        assert_eq!(with(Modifier::INTEL_X, 1536), None);
        assert_eq!(with(Modifier::INTEL_4, 1280), None);
        assert_eq!(with(Modifier::LINEAR, 1280), None);
    }

    #[test]
    fn a_driver_that_can_be_told_gets_any_whole_number_of_tiles() {
        let image = rgba8(ZE_IMAGE_TYPE_2D, [300, 200, 1]);
        let with = |modifier, pitch| mode(Described, image, layout(modifier, pitch, 0));
        assert_eq!(with(Modifier::INTEL_X, 1536), Some(Some(0)));
        assert_eq!(with(Modifier::INTEL_Y, 1536), Some(Some(1)));
        assert_eq!(with(Modifier::INTEL_4, 1280), Some(Some(4)));
        assert_eq!(with(Modifier::INTEL_X, 1280), None);
        assert_eq!(with(Modifier::INTEL_4, 1152), None);
        assert_eq!(with(Modifier::LINEAR, 1202), None);
        assert_eq!(with(Modifier::LINEAR, 0), None);
    }

    #[test]
    fn compressed_and_unknown_modifiers_are_never_imported() {
        let image = rgba8(ZE_IMAGE_TYPE_2D, [128, 128, 1]);
        let intel = (3..32).filter(|code| *code != 9).map(|code| 1 << 56 | code);
        for modifier in intel.map(Modifier).chain([Modifier::INVALID]) {
            assert_eq!(mode(Described, image, layout(modifier, 512, 0)), None);
        }
    }

    #[test]
    fn neither_an_offset_nor_an_unknown_driver_is_trusted() {
        let image = rgba8(ZE_IMAGE_TYPE_2D, [128, 128, 1]);
        let exact = layout(Modifier::INTEL_Y, 512, 0);
        let offset = 4096;
        assert_eq!(mode(Described, image, Layout { offset, ..exact }), None);
        assert_eq!(mode(Unknown, image, exact), None);
    }

    #[test]
    fn layers_must_lie_where_the_driver_puts_them() {
        let with = |kind, rows| {
            let layout = layout(Modifier::INTEL_Y, 1024, rows);
            mode(Assumed, rgba8(kind, [256, 37, 3]), layout).is_some()
        };
        assert!(with(ZE_IMAGE_TYPE_2DARRAY, 40) && !with(ZE_IMAGE_TYPE_2DARRAY, 64));
        assert!(with(ZE_IMAGE_TYPE_3D, 64) && !with(ZE_IMAGE_TYPE_3D, 40));
        let rows = rgba8(ZE_IMAGE_TYPE_1DARRAY, [300, 5, 1]);
        let with = |modifier, pitch| mode(Described, rows, layout(modifier, pitch, 1));
        assert_eq!(with(Modifier::LINEAR, 1280), Some(None));
        assert_eq!(with(Modifier::LINEAR, 1216), None);
        assert_eq!(with(Modifier::INTEL_X, 1280), None);
    }

    #[test]
    fn a_tiled_image_reaches_to_the_end_of_its_last_row_of_tiles() {
        let array = rgba8(ZE_IMAGE_TYPE_2DARRAY, [256, 37, 3]);
        assert_eq!(
            extent(&array, &layout(Modifier::INTEL_Y, 1024, 40)),
            128 << 10
        );
    }
}
