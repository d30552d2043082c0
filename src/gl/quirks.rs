//! What one GL driver does differently from the others.

use super::Kind;
use crate::dmabuf::Modifier;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quirks {
    #[default]
    None,
    Llvmpipe,
    Iris,
}

impl Quirks {
    pub(super) fn of(renderer: &str) -> Self {
        match renderer {
            _ if renderer.starts_with("llvmpipe") => Self::Llvmpipe,
            _ if renderer.starts_with("Mesa Intel") => Self::Iris,
            _ => Self::None,
        }
    }

    /// The first export of an object copies its storage elsewhere. Rendering in flight goes wrong,
    /// and bindings point at the old storage until they are made again. Mesa 25 and 26.
    pub fn export_moves_storage(self) -> bool {
        self == Self::Llvmpipe
    }

    /// The interop flush moves an object that has not been exported: a small one in Mesa 25, any in
    /// Mesa 26. An image that was ever sampled or attached is then drawn to in its freed memory,
    /// whatever is bound again. An export pins the storage, but fails for small objects.
    pub fn flush_moves_unexported(self) -> bool {
        self == Self::Iris
    }

    /// Mesa's drivers for GPUs do, and asking another driver to forget does no harm.
    pub fn caches_read_pixels(self) -> bool {
        self != Self::Llvmpipe
    }

    /// The interop flush ends an image's compression, but a context that it was not called on goes
    /// on compressing what it draws there. Mesa 25 and 26.
    pub fn others_go_on_compressing(self) -> bool {
        self == Self::Iris
    }

    /// An upload that covers all that GL itself wrote to a buffer in use gets new storage, and what
    /// others wrote to the rest is lost. Mesa's threaded context does this, in 25 and 26.
    pub fn drops_unwritten_bytes(self) -> bool {
        self != Self::Llvmpipe
    }

    /// An export says nothing of layers. Where those of level 0 are known to follow each other,
    /// this is the multiple of rows that each is padded to.
    pub fn layer_row_alignment(
        self,
        kind: Kind,
        modifier: Modifier,
        levels: Option<u32>,
    ) -> Option<usize> {
        match (self, kind) {
            (Self::None, _) => None,
            // iris keeps all levels of a layer together.
            (Self::Iris, _) if levels != Some(1) => None,
            (_, Kind::Texture1dArray) => Some(1),
            (Self::Llvmpipe, _) | (Self::Iris, Kind::Texture2dArray) => Some(4),
            (Self::Iris, Kind::Texture3d) => match modifier {
                Modifier::LINEAR => Some(4),
                Modifier::INTEL_X => Some(8),
                _ => Some(32),
            },
            (Self::Iris, _) => None,
        }
    }
}
