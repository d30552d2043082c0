//! Where `libzeglass.so` is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const FILE_NAME: &str = "libzeglass.so";

/// The library that was built or installed with this command, as an absolute path.
pub fn find() -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot tell where this command is")?;
    let beside = command.parent().unwrap_or(Path::new("/"));
    let installed = beside.parent().unwrap_or(beside).join("lib/zeglass");
    [beside, &installed]
        .iter()
        .map(|folder| folder.join(FILE_NAME))
        .find(|library| library.is_file())
        .with_context(|| {
            format!(
                "{FILE_NAME} is in neither {} nor {}. `cargo install` installs no library: \
                 run scripts/install in a clone, or install the .deb",
                beside.display(),
                installed.display()
            )
        })
}

/// Whether `path` names a zeglass library, this one or another copy.
pub fn is_zeglass(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == FILE_NAME)
}
