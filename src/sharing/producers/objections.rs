//! What GL's side has against a route. Pure.

use super::Usage;
use crate::gl::{Description, Quirks, Widening};
use crate::sharing::policy::Route;

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub description: Description,
    pub level: i32,
    /// Whether it has layers or is a later face, and an export would not tell where they lie.
    pub has_unknown_layers: bool,
    pub quirks: Quirks,
    pub is_es: bool,
    /// Whether a shader could convert its texels.
    pub can_convert_on_gpu: bool,
    /// Whether the context that the application named is current on the calling thread.
    pub app_context_is_current: bool,
}

pub fn objection(situation: &Situation, route: Route, usage: Usage) -> Option<&'static str> {
    match route {
        Route::ZeroCopy => against_zero_copy(situation, usage),
        Route::Staged => against_staged(situation, usage),
        Route::Copy => None,
    }
}

fn against_zero_copy(situation: &Situation, usage: Usage) -> Option<&'static str> {
    let is_out_of_reach = usage.policy.protects_bindings && !situation.app_context_is_current;
    Some(match situation.description {
        Description::Bytes(range, _) if range.mapped => {
            "the buffer is mapped, and an export would move it from under the mapping"
        }
        description if lacks_atomics(&description, situation.quirks, usage) => NO_ATOMICS,
        Description::Image(image) if image.samples.is_some() => {
            "samples are stored in a form of the GL driver's own"
        }
        Description::Image(image) if image.format.is_depth() => {
            "depth is stored in a form of the GL driver's own"
        }
        description if description.widening() != Widening::None => {
            "GL stores the texels in a format that OpenCL lacks"
        }
        Description::Image(image) if situation.level != 0 || image.base_level != 0 => {
            "an export gives the place of level 0 only"
        }
        Description::Image(image) if image.is_egl_layer => {
            "the EGL image may be a face or slice, and an export does not say which"
        }
        Description::Image(_) if !situation.quirks.exports_images() && !usage.driver_exports => {
            "this GL driver is asked to export only buffers"
        }
        Description::Image(_) if situation.quirks.hides_compression() => {
            "from Xe2 on, this Mesa exports compressed images without saying so"
        }
        _ if situation.has_unknown_layers => "the export does not say where the layers are",
        _ if is_out_of_reach && situation.quirks.export_moves_storage() => {
            "an export would move the storage from under the bindings of a context that is not \
             current on this thread"
        }
        Description::Image(_) if is_out_of_reach && situation.quirks.others_go_on_compressing() => {
            "a context that is not current on this thread would go on compressing the image"
        }
        _ => return None,
    })
}

pub const NO_ATOMICS: &str =
    "GL keeps a buffer of this usage in system memory, where this GPU has no atomics";

pub fn lacks_atomics(description: &Description, quirks: Quirks, usage: Usage) -> bool {
    matches!(description, Description::Bytes(range, None) if range.prefers_system_memory)
        && usage.is_writable
        && quirks.lacks_system_memory_atomics()
}

fn against_staged(situation: &Situation, usage: Usage) -> Option<&'static str> {
    let widening = situation.description.widening();
    match situation.description {
        Description::Bytes(..) => (widening != Widening::None)
            .then_some("only the host widens the texels of a buffer texture"),
        Description::Image(image) if image.samples.is_some() => None,
        _ if widening.has_stencil() => (usage.is_writable || situation.is_es)
            .then_some("only the host can part this depth from its stencil without loss"),
        _ => (widening.needs_own_conversion() && !situation.can_convert_on_gpu).then_some(
            "converting the texels needs OpenGL 4.3, and a buffer that its shaders can reach",
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gl::{BaseFormat, Channels, Component, Format, Image, Packing};
    use crate::sharing::policy::Policy;

    /// The routes that nothing speaks against, for a texture that `change` has altered.
    fn open_routes(
        forced: Option<Route>,
        change: impl FnOnce(&mut Situation, &mut Image),
    ) -> Vec<Route> {
        let mut image = Image {
            format: Format::new(Channels::Rgba, Component::Unorm8),
            is_unsized: false,
            widening: Widening::None,
            size: [33, 17, 1],
            samples: None,
            is_egl_layer: false,
            base_level: 0,
            levels: None,
        };
        let mut situation = Situation {
            description: Description::Image(image),
            level: 0,
            has_unknown_layers: false,
            quirks: Quirks::llvmpipe(),
            is_es: false,
            can_convert_on_gpu: false,
            app_context_is_current: true,
        };
        change(&mut situation, &mut image);
        situation.description = Description::Image(image);
        let usage = Usage {
            is_writable: true,
            driver_exports: false,
            policy: Policy::forcing(forced),
        };
        let is_open = |route: &Route| objection(&situation, *route, usage).is_none();
        Route::ALL.into_iter().filter(is_open).collect()
    }

    #[test]
    fn each_obstacle_closes_the_routes_that_it_concerns() {
        let slower = [Route::Staged, Route::Copy];
        assert_eq!(open_routes(None, |_, _| ()), Route::ALL);
        assert_eq!(
            open_routes(None, |situation, _| situation.level = 1),
            slower
        );
        let depth = open_routes(None, |_, image| image.format.channels = Channels::Depth);
        assert_eq!(depth, slower);
        let with = |widening| open_routes(None, |_, image| image.widening = widening);
        assert_eq!(with(Widening::Converted(BaseFormat::Rgb)), slower);
        assert_eq!(with(Widening::Packed(Packing::SmallFloats)), [Route::Copy]);
        assert_eq!(
            with(Widening::Packed(Packing::Depth24Stencil8)),
            [Route::Copy]
        );
    }

    #[test]
    fn bindings_out_of_reach_are_protected_unless_a_route_is_forced() {
        let elsewhere = |situation: &mut Situation, _: &mut Image| {
            situation.app_context_is_current = false;
        };
        assert_eq!(open_routes(None, elsewhere), [Route::Staged, Route::Copy]);
        assert_eq!(open_routes(Some(Route::ZeroCopy), elsewhere), Route::ALL);
    }
}
