//! Level Zero: declarations, owning wrappers and quirks.

mod adopted;
mod batches;
mod copy_kernel;
mod device;
mod driver;
mod error;
mod event;
mod export;
mod features;
mod image;
mod import;
mod import_image;
mod import_tiling;
mod intel;
mod kernel_driver;
mod loader;
mod memory;
mod module;
mod quirks;
mod stream;
pub mod sys;

pub use device::Device;
pub use driver::{Driver, devices};
pub use error::{Error, Result};
pub use event::{Event, EventPool};
pub use features::{Features, FloatAtomics};
pub use image::{Image, ImageDesc, ImageFormat, Sampler};
pub use import_image::ImportedImage;
pub use memory::Memory;
pub use module::{Built, Kernel, Module};
pub use stream::{Block, Priority, Stream};
