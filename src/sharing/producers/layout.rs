//! Works out where an exported image lies in its DMA-BUF. Pure.

use crate::dmabuf::{Layout, Modifier};
use crate::gl::{Image, Kind, Placement, Quirks, Target};

/// The layout of level 0, or why it cannot be known. `memory_size` is the DMA-BUF's.
pub fn of(
    target: Target,
    image: &Image,
    placement: &Placement,
    memory_size: u64,
    quirks: Quirks,
) -> Result<Layout, String> {
    let Placement {
        modifier,
        row_pitch,
        ..
    } = *placement;
    // radeonsi gives none, and keeps the layout with the memory, where rusticl finds it.
    let is_implicit = modifier == Modifier::INVALID && !quirks.exports_images();
    if modifier.plain_name().is_none() && !is_implicit {
        return Err(format!("{modifier} is compressed or unknown"));
    }
    if placement.first_level != 0 || placement.first_layer != 0 {
        return Err("the view starts inside another texture".into());
    }
    let (rows, layers) = match (target.kind, image.size) {
        (Kind::Texture1dArray, [_, layers, _]) => (1, layers),
        (_, [_, rows, layers]) => (rows, layers),
    };
    let layer_size = || {
        let alignment = quirks.layer_row_alignment(target.kind, modifier, image.levels);
        let alignment = alignment.ok_or("the export does not say where the layers are")?;
        Ok::<_, String>(row_pitch * rows.next_multiple_of(alignment))
    };
    let slice_pitch = if is_layered(target) { layer_size()? } else { 0 };
    let offset = match target.face() {
        None | Some(0) => 0,
        Some(face) => face * layer_size()?,
    };
    let row_size = image.size[0] * image.format.texel_size();
    let end = offset + slice_pitch * (layers - 1) + row_pitch * rows;
    if row_pitch < row_size
        || end as u64 > memory_size
        || (offset != 0 && modifier != Modifier::LINEAR)
    {
        return Err(format!(
            "a {modifier} image with rows of {row_pitch} bytes does not fit the exported \
             {memory_size} bytes"
        ));
    }
    Ok(Layout {
        modifier,
        offset,
        row_pitch,
        slice_pitch,
    })
}

/// Whether [`of`] will fail for want of the place of a layer. No export is needed to tell.
pub fn has_unknown_layers(target: Target, image: &Image, quirks: Quirks) -> bool {
    let alignment = quirks.layer_row_alignment(target.kind, Modifier::LINEAR, image.levels);
    alignment.is_none() && (is_layered(target) || target.face().is_some_and(|face| face > 0))
}

fn is_layered(target: Target) -> bool {
    matches!(
        target.kind,
        Kind::Texture1dArray | Kind::Texture2dArray | Kind::Texture3d
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gl::{Channels, Component, Format, Widening};

    const TEXTURE_3D: u32 = 0x806F;
    const THIRD_FACE: u32 = 0x8517;

    fn lay_out(
        target: u32,
        size: [usize; 3],
        modifier: Modifier,
        memory: u64,
        quirks: Quirks,
    ) -> Result<Layout, String> {
        let format = Format::new(Channels::Rgba, Component::Unorm8);
        let image = Image {
            format,
            is_unsized: false,
            widening: Widening::None,
            size,
            samples: None,
            is_egl_layer: false,
            base_level: 0,
            levels: None,
        };
        let placement = Placement {
            internal_format: 0,
            buffer_offset: 0,
            buffer_size: 0,
            size,
            row_pitch: 192,
            modifier,
            first_level: 0,
            first_layer: 0,
        };
        of(
            Target::texture(target).unwrap(),
            &image,
            &placement,
            memory,
            quirks,
        )
    }

    #[test]
    fn layers_and_faces_follow_the_drivers_padding() {
        let volume = lay_out(
            TEXTURE_3D,
            [33, 17, 5],
            Modifier::LINEAR,
            20480,
            Quirks::llvmpipe(),
        )
        .unwrap();
        assert_eq!((volume.offset, volume.slice_pitch), (0, 192 * 20));
        let face = lay_out(
            THIRD_FACE,
            [33, 33, 1],
            Modifier::LINEAR,
            45056,
            Quirks::llvmpipe(),
        )
        .unwrap();
        assert_eq!((face.offset, face.slice_pitch), (2 * 192 * 36, 0));
    }

    #[test]
    fn nothing_is_guessed() {
        let compressed = Modifier(1 << 56 | 6);
        for (modifier, memory, quirks, word) in [
            (Modifier::LINEAR, 20480, Quirks::default(), "layers"),
            (Modifier::LINEAR, 16384, Quirks::llvmpipe(), "does not fit"),
            (compressed, 20480, Quirks::llvmpipe(), "compressed"),
            (Modifier::INVALID, 20480, Quirks::llvmpipe(), "unknown"),
        ] {
            assert!(
                lay_out(TEXTURE_3D, [33, 17, 5], modifier, memory, quirks)
                    .unwrap_err()
                    .contains(word)
            );
        }
    }
}
