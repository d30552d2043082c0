//! The contexts of a share group: the application's, and our own with their threads.

mod bindings_refresh;
pub mod current;
pub mod hidden;
pub mod share_group;
pub mod worker;
