//! The library's parsers, included as they are, since a `cdylib` cannot be linked against.

#[path = "../../src/compiler"]
mod compiler {
    pub mod binary;
    pub mod il;
    pub mod includes;
    pub mod options;
    pub mod source;
}
#[path = "../../src/settings.rs"]
pub mod settings;

pub use compiler::*;
