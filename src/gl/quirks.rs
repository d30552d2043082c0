//! Where GL drivers differ in ways that no query tells.

use super::Kind;
use super::context::capabilities::first_two_numbers;
use crate::dmabuf::Modifier;

/// The GPUs that Mesa drives with crocus, as its renderer string abbreviates them. It starts that
/// string as iris does.
const CROCUS_GPUS: [&str; 11] = [
    "BW", "CL", "CTG", "ELK", "ILK", "SNB", "IVB", "BYT", "HSW", "CHV", "BSW",
];

/// The GPUs before Xe2 that the xe kernel driver takes.
const XE_GPUS_BEFORE_XE2: [&str; 9] = [
    "TGL", "RKL", "DG1", "ADL", "RPL", "DG2", "ATS", "MTL", "ARL",
];

/// The discrete GPUs before Xe2.
const DISCRETE_GPUS_BEFORE_XE2: [&str; 3] = ["DG1", "DG2", "ATS"];

/// What a driver says of itself. Anything may be empty.
#[derive(Default)]
pub(super) struct Driver<'a> {
    pub vendor: &'a str,
    pub renderer: &'a str,
    pub version: &'a str,
    pub kernel_driver: &'a str,
}

impl Driver<'_> {
    fn mesa_version(&self) -> Option<[u32; 2]> {
        let (_, rest) = self.version.split_once("Mesa ")?;
        Some(first_two_numbers(rest))
    }

    fn is_intel_gpu(&self, abbreviations: &[&str]) -> bool {
        let (_, abbreviation) = self.renderer.rsplit_once('(').unwrap_or_default();
        let gpu = abbreviation.split([' ', '-', ')']).next();
        gpu.is_some_and(|gpu| abbreviations.contains(&gpu))
    }

    fn is_iris(&self) -> bool {
        self.vendor.starts_with("Intel")
            && self.renderer.starts_with("Mesa Intel")
            && !self.is_intel_gpu(&CROCUS_GPUS)
    }

    /// virgl repeats its host's renderer, but not the vendor.
    fn is_radeonsi(&self) -> bool {
        self.vendor == "AMD" && self.renderer.contains("radeonsi")
    }
}

/// What a driver is known to survive the export of. Every Mesa driver offers it, but zink may crash
/// or leave bindings stale, r600 reads past a buffer's end, virgl gives the guest's copy, and
/// radeonsi ends a texture's compression for good without giving its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exports {
    Nothing,
    Buffers,
    Everything,
}

/// How the layers of level 0 lie in an export, which does not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layers {
    Unknown,
    /// Those of a level follow each other, padded to four rows.
    ByLevel,
    /// All levels of a layer lie together, padded as the tiling asks.
    ByLayer,
}

/// The default is that of an unknown driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quirks {
    exports: Exports,
    has_known_buffers: bool,
    crashes_exporting_buffers: bool,
    pixels_miss_exported_buffers: bool,
    hides_compression: bool,
    lacks_system_memory_atomics: bool,
    export_moves_storage: bool,
    flush_moves_unexported: bool,
    caches_read_pixels: bool,
    others_go_on_compressing: bool,
    drops_unwritten_bytes: bool,
    layers: Layers,
    /// On the xe kernel driver iris makes every object private to its address space, and none can
    /// be exported until the interop flush has moved it. On i915 only suballocated ones need that.
    pub(super) keeps_objects_private: bool,
    /// A framebuffer's surfaces are made anew whenever drawing turns to it, so it follows an image
    /// that has moved. Mesa 26.1 and 26.2. Mesa 25.0 keeps them until the image is attached again,
    /// which nobody can do for the framebuffers of another context.
    pub(super) framebuffers_follow_moves: bool,
    /// An export is ordinary host memory with linear rows, which is cheap to map and read.
    /// llvmpipe.
    pub(super) exports_host_memory: bool,
    /// It is known to make a sound buffer on imported memory. iris and llvmpipe.
    pub(super) imports_memory: bool,
    /// An unsized `GL_RGBA` texture that is defined with `GL_UNSIGNED_INT_8_8_8_8` or
    /// `GL_ABGR_EXT` is stored with alpha first, and no query tells. iris has no such format.
    pub(super) may_store_alpha_first: bool,
    /// What another context wrote may show only once the object is bound again, as GL allows. iris
    /// chooses between compressed and plain sampling at that moment. llvmpipe needs nothing.
    pub(super) reads_state_when_bound: bool,
    /// iris checks whether a render target is compressed only when its bindings have changed, and
    /// Mesa drops a change of framebuffer that is undone before the next draw. Mesa 25.
    pub(super) caches_render_target_state: bool,
    /// A renderbuffer on an EGL image of a face or slice turns to layer 0 once it has been in a
    /// blit, and layer 0 is what it exports. Every Mesa. In 26.1 a read turns it too.
    pub(super) loses_egl_image_layer: bool,
    /// A 2D texture refuses an EGL image that is part of a cube map or a 3D texture. Mesa does from
    /// 22.3 on; earlier versions are not known to.
    pub(super) checks_egl_image_target: bool,
}

impl Default for Quirks {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl Quirks {
    const UNKNOWN: Self = Self {
        exports: Exports::Nothing,
        has_known_buffers: false,
        crashes_exporting_buffers: false,
        pixels_miss_exported_buffers: false,
        hides_compression: false,
        lacks_system_memory_atomics: false,
        framebuffers_follow_moves: false,
        export_moves_storage: false,
        flush_moves_unexported: false,
        caches_read_pixels: true,
        others_go_on_compressing: false,
        drops_unwritten_bytes: true,
        layers: Layers::Unknown,
        keeps_objects_private: false,
        exports_host_memory: false,
        imports_memory: false,
        may_store_alpha_first: true,
        reads_state_when_bound: true,
        caches_render_target_state: false,
        loses_egl_image_layer: false,
        checks_egl_image_target: false,
    };

    pub(super) fn of(driver: &Driver) -> Self {
        let mesa = driver.mesa_version();
        let common = Self {
            loses_egl_image_layer: mesa.is_some(),
            checks_egl_image_target: mesa >= Some([22, 3]),
            ..Self::UNKNOWN
        };
        if driver.renderer.starts_with("llvmpipe") {
            Self {
                exports: Exports::Everything,
                export_moves_storage: true,
                caches_read_pixels: false,
                drops_unwritten_bytes: false,
                layers: Layers::ByLevel,
                exports_host_memory: true,
                imports_memory: true,
                reads_state_when_bound: false,
                ..common
            }
        } else if driver.is_iris() {
            let (is_on_xe, is_recent) = (driver.kernel_driver == "xe", mesa >= Some([26, 1]));
            let is_from_xe2 = is_on_xe && !driver.is_intel_gpu(&XE_GPUS_BEFORE_XE2);
            Self {
                exports: Exports::Everything,
                has_known_buffers: true,
                hides_compression: is_from_xe2 && !is_recent,
                lacks_system_memory_atomics: driver.is_intel_gpu(&DISCRETE_GPUS_BEFORE_XE2),
                framebuffers_follow_moves: is_recent,
                flush_moves_unexported: true,
                others_go_on_compressing: true,
                layers: Layers::ByLayer,
                keeps_objects_private: is_on_xe,
                imports_memory: true,
                may_store_alpha_first: false,
                caches_render_target_state: true,
                ..common
            }
        } else if driver.is_radeonsi() {
            Self {
                exports: Exports::Buffers,
                ..common
            }
        } else if driver.renderer.starts_with("zink") {
            Self {
                crashes_exporting_buffers: mesa < Some([25, 1]),
                pixels_miss_exported_buffers: true,
                export_moves_storage: true,
                ..common
            }
        } else {
            common
        }
    }

    #[cfg(test)]
    pub fn llvmpipe() -> Self {
        Self::of(&Driver {
            vendor: "Mesa",
            renderer: "llvmpipe (LLVM 15.0.6, 256 bits)",
            version: "4.5 (Core Profile) Mesa 25.0.7",
            ..Driver::default()
        })
    }

    pub fn exports_buffers(self) -> bool {
        self.exports != Exports::Nothing
    }

    pub fn exports_images(self) -> bool {
        self.exports == Exports::Everything
    }

    /// Whether its exported buffers are known to be what a device on the same GPU imports. iris,
    /// whose addresses and page attributes have been compared with those of Intel's runtime.
    pub fn has_known_buffers(self) -> bool {
        self.has_known_buffers
    }

    /// It asks Vulkan for an image's layout of the buffer, and crashes or gets a wrong offset. zink
    /// before Mesa 25.1.
    pub fn crashes_exporting_buffers(self) -> bool {
        self.crashes_exporting_buffers
    }

    /// As a pixel buffer, an exported buffer takes nothing and gives zeros, without an error. zink on
    /// lavapipe, Mesa 26.1.
    pub fn pixels_miss_exported_buffers(self) -> bool {
        self.pixels_miss_exported_buffers
    }

    /// Whether a CPU can use an export as it does its own memory.
    pub fn exports_host_memory(self) -> bool {
        self.exports_host_memory
    }

    /// From Xe2 on, compression belongs to the memory and no modifier shows it. Mesa 25.0 exports
    /// such memory. Mesa 26.1 moves the image out of it first.
    pub fn hides_compression(self) -> bool {
        self.hides_compression
    }

    /// Arc cards before Xe2 have no atomic operations across the bus.
    pub fn lacks_system_memory_atomics(self) -> bool {
        self.lacks_system_memory_atomics
    }

    /// The first export of an object copies its storage elsewhere. Rendering in flight goes wrong,
    /// and bindings point at the old storage until they are made again. llvmpipe and zink,
    /// Mesa 25 and 26.
    pub fn export_moves_storage(self) -> bool {
        self.export_moves_storage
    }

    /// The interop flush moves an object that has not been exported: a small one in Mesa 25, any in
    /// Mesa 26. An image that was ever sampled or attached is then used in its freed memory,
    /// until its bindings are mended. An export pins the storage, but fails for small objects. iris.
    pub fn flush_moves_unexported(self) -> bool {
        self.flush_moves_unexported
    }

    /// Mesa's drivers for GPUs do, and asking another driver to forget does no harm.
    pub fn caches_read_pixels(self) -> bool {
        self.caches_read_pixels
    }

    /// The interop flush ends an image's compression, but a context that it was not called on goes
    /// on compressing what it draws there. iris, Mesa 25 and 26.
    pub fn others_go_on_compressing(self) -> bool {
        self.others_go_on_compressing
    }

    /// An upload that covers all that GL itself wrote to a buffer in use gets new storage, and what
    /// others wrote to the rest is lost. Mesa's threaded context does this, in 25 and 26.
    pub fn drops_unwritten_bytes(self) -> bool {
        self.drops_unwritten_bytes
    }

    /// An export says nothing of layers. Where those of level 0 are known to follow each other,
    /// this is the multiple of rows that each is padded to.
    pub fn layer_row_alignment(
        self,
        kind: Kind,
        modifier: Modifier,
        levels: Option<u32>,
    ) -> Option<usize> {
        match (self.layers, kind) {
            (Layers::Unknown, _) => None,
            (Layers::ByLayer, _) if levels != Some(1) => None,
            (_, Kind::Texture1dArray) => Some(1),
            (Layers::ByLevel, _) | (Layers::ByLayer, Kind::Texture2dArray) => Some(4),
            (Layers::ByLayer, Kind::Texture3d) => match modifier {
                Modifier::LINEAR => Some(4),
                Modifier::INTEL_X => Some(8),
                _ => Some(32),
            },
            (Layers::ByLayer, _) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intel(renderer: &str, kernel_driver: &str) -> Quirks {
        Quirks::of(&Driver {
            vendor: "Intel",
            renderer,
            version: "4.6 (Core Profile) Mesa 25.0.7",
            kernel_driver,
        })
    }

    #[test]
    fn crocus_does_not_pass_for_iris() {
        for iris in [
            "Mesa Intel(R) UHD Graphics 620 (KBL GT2)",
            "Mesa Intel(R) Arc(tm) A770 Graphics (DG2)",
        ] {
            assert!(intel(iris, "i915").flush_moves_unexported(), "{iris}");
        }
        for crocus in [
            "Mesa Intel(R) HD Graphics 4600 (HSW GT2)",
            "Mesa Intel(R) HD Graphics (BYT)",
        ] {
            let quirks = intel(crocus, "i915");
            assert!(!quirks.flush_moves_unexported(), "{crocus}");
            assert_eq!(quirks.layers, Layers::Unknown, "{crocus}");
        }
    }

    #[test]
    fn only_xe_keeps_every_object_private() {
        let on = |kernel_driver| intel("Mesa Intel(R) Graphics (MTL)", kernel_driver);
        assert!(on("xe").keeps_objects_private);
        assert!(!on("i915").keeps_objects_private);
    }

    #[test]
    fn only_known_drivers_are_asked_to_export() {
        let radeon = "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 19.1.7, DRM 3.61)";
        for (vendor, renderer, expected) in [
            ("Mesa", "llvmpipe (LLVM 19.1.7)", Exports::Everything),
            ("Intel", "Mesa Intel(R) Graphics (LNL)", Exports::Everything),
            ("AMD", radeon, Exports::Buffers),
            ("Mesa", &format!("virgl ({radeon})"), Exports::Nothing),
            ("Mesa", "zink Vulkan 1.4(llvmpipe)", Exports::Nothing),
            ("Mesa", "AMD CAICOS (DRM 2.50.0)", Exports::Nothing),
            ("Intel", "Mesa Intel(R) HD Graphics (BYT)", Exports::Nothing),
        ] {
            let quirks = Quirks::of(&Driver {
                vendor,
                renderer,
                ..Driver::default()
            });
            assert_eq!(quirks.exports, expected, "{renderer}");
        }
    }

    #[test]
    fn an_unknown_gpu_on_xe_is_taken_to_hide_compression() {
        let hides = |gpu| intel(&format!("Mesa Intel(R) Graphics ({gpu})"), "xe").hides_compression;
        assert!(hides("LNL") && hides("BMG G21") && hides("NEW"));
        assert!(!hides("MTL") && !hides("ADL-N") && !hides("TGL GT2"));
    }

    #[test]
    fn mesa_is_known_by_its_version_string() {
        let of = |version| {
            Quirks::of(&Driver {
                version,
                ..Driver::default()
            })
        };
        assert_eq!(of("4.6.0 NVIDIA 550.163"), Quirks::default());
        assert!(of("OpenGL ES 3.2 Mesa 22.3.6").checks_egl_image_target);
        let old = of("4.5 (Core Profile) Mesa 20.3.5");
        assert!(old.loses_egl_image_layer && !old.checks_egl_image_target);
    }
}
