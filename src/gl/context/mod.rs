//! The contexts of a share group: the application's, and our own with their threads.

mod bindings;
pub mod capabilities;
pub mod current;
pub mod hidden;
mod moved_images;
pub mod own;
mod refresh;
pub mod share_group;
pub mod worker;
