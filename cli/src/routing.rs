//! The route that zeglass has given a shared object.

use std::fmt;

use harness::cl;
use serde::{Deserialize, Serialize};

/// A [`cl::Routing`] that can pass between processes and into JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routing {
    pub route: String,
    pub reason: String,
}

impl From<cl::Routing> for Routing {
    fn from(cl::Routing { route, reason }: cl::Routing) -> Self {
        Self { route, reason }
    }
}

impl Routing {
    /// `None` if the driver shares the object by itself, however it refuses the query.
    pub fn of(shared: &cl::Mem) -> Option<Self> {
        shared.routing().ok().flatten().map(Self::from)
    }

    pub fn copies(&self) -> bool {
        matches!(self.route.as_str(), "staged" | "copy")
    }

    pub fn describe(routing: Option<&Self>) -> String {
        routing.map_or("the driver's own sharing".to_owned(), Self::to_string)
    }
}

impl fmt::Display for Routing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", self.route, self.reason)
    }
}
