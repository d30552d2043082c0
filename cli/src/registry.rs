//! The files by which loaders find drivers and layers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::{Serialize, Serializer};

/// Appended to the name of a driver's file, it hides the driver from loaders. The name is the
/// whole record of what `register --prefer` did.
pub const SET_ASIDE: &str = ".set-aside-by-zeglass";

/// A file that names a library.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// As a loader reads it.
    #[serde(serialize_with = "lossy")]
    pub library: PathBuf,
    #[serde(skip)]
    pub flaw: Option<Flaw>,
}

/// JSON takes only UTF-8.
fn lossy<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

/// What keeps a loader from reading a file as its writer meant it.
#[derive(Clone, Debug)]
pub struct Flaw {
    what: String,
    /// The library that was meant, if that can be told.
    pub meant: Option<String>,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.what)
    }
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
                flaw: None,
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
    let contents = fs::read(&file);
    let bytes = contents.as_deref().unwrap_or_default();
    // Loaders take the first line as a C string, and drop the line feed and nothing else.
    let line = bytes.split(|byte| matches!(byte, b'\n' | 0)).next();
    Entry {
        library: OsStr::from_bytes(line.unwrap_or_default()).into(),
        flaw: match &contents {
            Ok(bytes) => flaw(bytes),
            Err(error) => Some(Flaw {
                what: format!("the file cannot be read: {error}"),
                meant: None,
            }),
        },
        file,
    }
}

fn flaw(contents: &[u8]) -> Option<Flaw> {
    const BOM: char = '\u{feff}';
    const QUOTES: [char; 2] = ['"', '\''];
    if contents.iter().take(4).any(|byte| *byte == 0) {
        return Some(Flaw {
            what: "the file is in UTF-16 or holds no text, and loaders read plain bytes".into(),
            meant: None,
        });
    }
    let text = String::from_utf8_lossy(contents);
    let line = text.split('\n').next().unwrap_or_default();
    let bare = line
        .trim_start_matches(BOM)
        .split('\r')
        .next()
        .unwrap_or_default();
    let extras = [
        (line.starts_with(BOM), "a byte-order mark"),
        (bare.starts_with(char::is_whitespace), "a leading blank"),
        (bare.trim().starts_with(QUOTES), "quotes"),
        (bare.ends_with(char::is_whitespace), "a trailing blank"),
        (line.contains('\r'), "a carriage return"),
    ];
    let extras = Vec::from_iter(extras.iter().filter(|extra| extra.0).map(|extra| extra.1));
    let is_name = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let lines = text.trim_start_matches(BOM).split(['\n', '\r']);
    let meant = lines
        .map(|line| line.trim().trim_matches(QUOTES))
        .find(is_name);
    let what = match meant {
        None => "the file names no library".into(),
        Some(_) if !is_name(&bare.trim()) => {
            "the name is not on the first line, and loaders read no other".into()
        }
        Some(_) if extras.is_empty() => return None,
        Some(_) => format!(
            "loaders take {} for part of the library's name",
            extras.join(" and ")
        ),
    };
    Some(Flaw {
        what,
        meant: meant.map(String::from),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_editor_adds_to_a_name_is_named() {
        for (contents, words) in [
            ("liba.so\r\n", "take a carriage return for"),
            ("liba.so\r", "take a carriage return for"),
            ("\u{feff}liba.so\n", "take a byte-order mark for"),
            ("liba.so \n", "take a trailing blank for"),
            ("liba.so\u{a0}", "take a trailing blank for"),
            ("\tliba.so", "take a leading blank for"),
            ("\"liba.so\"\n", "take quotes for"),
            (
                "\u{feff}liba.so \r\n",
                "mark and a trailing blank and a carriage return",
            ),
            ("\nliba.so\n", "not on the first line"),
            ("# ours\nliba.so\n", "not on the first line"),
        ] {
            let flaw = flaw(contents.as_bytes()).expect(contents);
            assert!(flaw.what.contains(words), "{contents:?}: {flaw}");
            assert_eq!(flaw.meant.as_deref(), Some("liba.so"));
        }
        assert!(flaw(b"\xff\xfel\0i\0b\0").unwrap().what.contains("UTF-16"));
        assert!(flaw(b" \n").unwrap().what.contains("names no library"));
    }

    #[test]
    fn what_loaders_accept_is_no_flaw() {
        for contents in [
            "liba.so",
            "liba.so\n",
            "/my dir/liba.so\n\n",
            "liba.so\nmore \r\n",
        ] {
            assert!(flaw(contents.as_bytes()).is_none(), "{contents:?}");
        }
    }
}
