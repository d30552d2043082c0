//! What the settings change about sharing. No other part of it reads them.

use crate::settings;
pub use crate::settings::Route;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// The only route that is tried.
    pub forced_route: Option<Route>,
    /// Whether an image's layout must pass the canary before it is used in place.
    pub verifies_layouts: bool,
    /// Whether an export is avoided where it would break the bindings of a context that is out of
    /// reach.
    pub protects_bindings: bool,
    /// Whether a slower route is taken before the host runs short of descriptors.
    pub spares_descriptors: bool,
    /// Whether a driver that has sharing of its own is asked first.
    pub allows_native: bool,
    /// Whether a caller with a GL context waits for its releases, and for copies.
    pub implicit_sync: bool,
}

impl Policy {
    pub fn from_settings() -> Self {
        let settings = settings::get();
        Self {
            allows_native: settings.native,
            implicit_sync: settings.implicit_sync,
            ..Self::forcing(settings.route)
        }
    }

    /// Whoever forces a route answers for what the precautions would have prevented.
    pub fn forcing(route: Option<Route>) -> Self {
        Self {
            forced_route: route,
            verifies_layouts: route.is_none(),
            protects_bindings: route.is_none(),
            spares_descriptors: route.is_none(),
            allows_native: true,
            implicit_sync: true,
        }
    }
}
