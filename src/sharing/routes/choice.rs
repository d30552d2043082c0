//! Picks the route of a shared object. Pure: the facts are gathered elsewhere.

use crate::gl::{Channels, Description, Object, Quirks};
use crate::settings::Route;

#[derive(Clone, Debug)]
pub struct Facts {
    pub forced: Option<Route>,
    /// Why no DMA-BUF can pass from this GL to this OpenCL context, if none can.
    pub no_dma_buf: Option<String>,
    pub quirks: Quirks,
    pub es: bool,
    pub object: Object,
    pub description: Description,
    pub writable: bool,
    /// Whether the context that the application named is current on the calling thread.
    pub app_context_is_current: bool,
    /// Routes that were tried for this object and failed, with the reason.
    pub failed: Vec<(Route, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub route: Route,
    pub reason: String,
}

/// The fastest route that nothing speaks against, and what spoke against the faster ones.
/// An error says why no route is left.
pub fn choose(facts: &Facts) -> Result<Choice, String> {
    if let Some(route) = facts.forced {
        return match objection(facts, route) {
            None => Ok(Choice {
                route,
                reason: "forced by ZEGLASS_ROUTE".into(),
            }),
            Some(why) => Err(format!(
                "ZEGLASS_ROUTE={} is impossible: {why}",
                route.name()
            )),
        };
    }
    let mut objections = Vec::new();
    for route in [Route::ZeroCopy, Route::Staged, Route::Copy] {
        match objection(facts, route) {
            Some(why) if objections.last() == Some(&why) => {}
            Some(why) => objections.push(why),
            None if objections.is_empty() => {
                return Ok(Choice {
                    route,
                    reason: "the device can use GL's own memory".into(),
                });
            }
            None => {
                return Ok(Choice {
                    route,
                    reason: objections.join("; "),
                });
            }
        }
    }
    Err(objections.join("; "))
}

fn objection(facts: &Facts, route: Route) -> Option<String> {
    let failed = facts
        .failed
        .iter()
        .find(|(failed, _)| *failed == route)
        .map(|(_, why)| why.clone());
    failed.or_else(|| match route {
        Route::ZeroCopy => facts
            .no_dma_buf
            .clone()
            .or_else(|| against_zero_copy(facts).map(Into::into)),
        Route::Staged => facts
            .no_dma_buf
            .clone()
            .or_else(|| against_staged(facts).map(Into::into)),
        Route::Copy => None,
    })
}

fn against_zero_copy(facts: &Facts) -> Option<&'static str> {
    Some(match facts.description {
        Description::Bytes(range, _) if range.mapped => {
            "the buffer is mapped, and an export would move it from under the mapping"
        }
        Description::Image(image) if image.format.is_depth() => {
            "depth is stored in a form of the GL driver's own"
        }
        Description::Image(image) if facts.object.level != 0 || image.base_level != 0 => {
            "an export gives the place of level 0 only"
        }
        Description::Image(image) if image.is_later_layer => {
            "the EGL image starts inside another texture"
        }
        Description::Image(image) if !image.is_exact => {
            "GL stores the texels in fewer bits than any OpenCL format"
        }
        // Whoever forces the route answers for their bindings.
        _ if facts.quirks.export_moves_storage()
            && !facts.app_context_is_current
            && facts.forced.is_none() =>
        {
            "an export would move the storage from under the bindings of a context that is not \
             current on this thread"
        }
        Description::Image(_)
            if facts.quirks.others_go_on_compressing()
                && !facts.app_context_is_current
                && facts.forced.is_none() =>
        {
            "a context that is not current on this thread would go on compressing the image"
        }
        _ => return None,
    })
}

fn against_staged(facts: &Facts) -> Option<&'static str> {
    match facts.description {
        Description::Image(image)
            if image.format.channels == Channels::DepthStencil && (facts.writable || facts.es) =>
        {
            Some("only the host can part this depth from its stencil without loss")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gl::{Component, Format, Image, Target};

    fn texture(change: impl FnOnce(&mut Facts, &mut Image)) -> Result<Choice, String> {
        let format = Format::new(Channels::Rgba, Component::Unorm8);
        let mut image = Image {
            format,
            is_unsized: false,
            is_exact: true,
            size: [33, 17, 1],
            is_later_layer: false,
            base_level: 0,
            levels: None,
        };
        let mut facts = Facts {
            forced: None,
            no_dma_buf: None,
            quirks: Quirks::llvmpipe(),
            es: false,
            object: Object::new(Target::TEXTURE_2D, 1),
            description: Description::Image(image),
            writable: true,
            app_context_is_current: true,
            failed: Vec::new(),
        };
        change(&mut facts, &mut image);
        choose(&Facts {
            description: Description::Image(image),
            ..facts
        })
    }

    fn route(change: impl FnOnce(&mut Facts, &mut Image)) -> Route {
        texture(change).unwrap().route
    }

    #[test]
    fn each_obstacle_leads_to_the_fastest_route_that_is_left() {
        assert_eq!(route(|_, _| ()), Route::ZeroCopy);
        assert_eq!(route(|facts, _| facts.object.level = 1), Route::Staged);
        assert_eq!(
            route(|facts, _| facts.app_context_is_current = false),
            Route::Staged
        );
        assert_eq!(route(|_, image| image.is_exact = false), Route::Staged);
        assert_eq!(
            route(|_, image| image.format.channels = Channels::Depth),
            Route::Staged
        );
        assert_eq!(
            route(|_, image| image.format.channels = Channels::DepthStencil),
            Route::Copy
        );
        assert_eq!(
            route(|facts, _| facts.no_dma_buf = Some("old".into())),
            Route::Copy
        );
    }

    #[test]
    fn the_reason_names_what_spoke_against_each_faster_route_once() {
        let failed = vec![
            (Route::ZeroCopy, "tiled".into()),
            (Route::Staged, "full".into()),
        ];
        assert_eq!(
            texture(|facts, _| facts.failed = failed).unwrap().reason,
            "tiled; full"
        );
        assert_eq!(
            texture(|facts, _| facts.no_dma_buf = Some("old".into()))
                .unwrap()
                .reason,
            "old"
        );
    }

    #[test]
    fn a_forced_route_is_taken_or_refused_but_never_replaced() {
        assert_eq!(
            route(|facts, _| facts.forced = Some(Route::Copy)),
            Route::Copy
        );
        let refused =
            texture(|facts, _| (facts.forced, facts.object.level) = (Some(Route::ZeroCopy), 1));
        assert!(
            refused
                .unwrap_err()
                .starts_with("ZEGLASS_ROUTE=zero-copy is impossible: ")
        );
    }
}
