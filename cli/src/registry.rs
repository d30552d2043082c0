//! The files by which loaders find drivers and layers.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

/// Appended to the name of a driver's file, it hides the driver from loaders. The name is the
/// whole record of what `register --prefer` did.
pub const SET_ASIDE: &str = ".set-aside-by-zeglass";

/// A file that names a library.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub file: PathBuf,
    pub library: PathBuf,
}

pub struct Registry {
    pub vendors: PathBuf,
    pub layers: PathBuf,
}

impl Registry {
    pub fn under(root: &Path) -> Self {
        Self {
            vendors: root.join("etc/OpenCL/vendors"),
            layers: root.join("etc/OpenCL/layers"),
        }
    }

    /// Where a loader in this process's environment looks.
    pub fn in_effect() -> Self {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let system = Self::under(Path::new("/"));
        let vendors = set("OCL_ICD_VENDORS").or_else(|| set("OPENCL_VENDOR_PATH"));
        Self {
            vendors: vendors.map_or(system.vendors, PathBuf::from),
            layers: set("OPENCL_LAYER_PATH").map_or(system.layers, PathBuf::from),
        }
    }

    pub fn our_driver_file(&self) -> PathBuf {
        self.vendors.join("zeglass.icd")
    }

    pub fn our_layer_file(&self) -> PathBuf {
        self.layers.join("zeglass.lay")
    }

    pub fn drivers(&self) -> Vec<Entry> {
        // ocl-icd also takes one file, or one library, in place of the directory.
        match self.vendors.extension() {
            _ if !self.vendors.is_file() => entries(&self.vendors, ".icd"),
            Some(extension) if extension == "icd" => vec![read(self.vendors.clone())],
            _ => vec![Entry {
                file: self.vendors.clone(),
                library: self.vendors.clone(),
            }],
        }
    }

    pub fn drivers_set_aside(&self) -> Vec<Entry> {
        entries(&self.vendors, SET_ASIDE)
    }

    pub fn layers(&self) -> Vec<Entry> {
        entries(&self.layers, ".lay")
    }
}

/// In order of name. A directory that cannot be read has none, as it has for a loader.
fn entries(directory: &Path, suffix: &str) -> Vec<Entry> {
    let mut files = list(directory);
    files.retain(|file| {
        file.as_os_str()
            .as_encoded_bytes()
            .ends_with(suffix.as_bytes())
    });
    files.into_iter().map(read).collect()
}

/// The paths in `directory`, sorted.
pub fn list(directory: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths: Vec<_> = found.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn read(file: PathBuf) -> Entry {
    let text = fs::read_to_string(&file).unwrap_or_default();
    // Loaders drop the line feed and nothing else.
    let library = text.split('\n').next().unwrap_or_default().into();
    Entry { file, library }
}
