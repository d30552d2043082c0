//! One change to the registration files.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::{Result, anyhow};

use super::transaction::{Transaction, exists, with_suffix};
use crate::registry::SET_ASIDE;

#[derive(Debug)]
pub enum Step {
    Write { file: PathBuf, library: PathBuf },
    Remove(PathBuf),
    SetAside(PathBuf),
    Restore(PathBuf),
}

impl Step {
    /// `None` if `file` names `library` already.
    pub fn write(file: PathBuf, library: &Path) -> Option<Self> {
        let up_to_date = fs::read(&file).is_ok_and(|text| text == line(library));
        (!up_to_date).then(|| Self::Write {
            file,
            library: library.to_owned(),
        })
    }

    /// Undoes the setting aside that left `hidden`.
    pub fn restore(hidden: PathBuf) -> Self {
        let original = hidden.with_extension("");
        // A driver that was installed again meanwhile has brought a newer file.
        if exists(&original) {
            Self::Remove(hidden)
        } else {
            Self::Restore(original)
        }
    }

    pub fn take(&self, changes: &mut Transaction) -> Result<()> {
        let done = match self {
            Self::Write { file, library } => changes.write(file, &line(library)),
            Self::Remove(file) => changes.remove(file),
            Self::SetAside(file) => changes.rename(file, &with_suffix(file, SET_ASIDE)),
            Self::Restore(file) => changes.rename(&with_suffix(file, SET_ASIDE), file),
        };
        done.map_err(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => {
                anyhow!("cannot {self}: {error}. Use sudo, or `zeglass run`, which needs no root")
            }
            _ => anyhow!("cannot {self}: {error}"),
        })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Write { file, library } => {
                write!(f, "write {}: {}", file.display(), library.display())
            }
            Self::Remove(file) => write!(f, "remove {}", file.display()),
            Self::SetAside(file) => write!(f, "set aside {}", file.display()),
            Self::Restore(file) => write!(f, "restore {}", file.display()),
        }
    }
}

fn line(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}
