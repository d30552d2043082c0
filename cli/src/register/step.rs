//! One change to the registration files. Each is atomic, and a run that stops half way is
//! finished or undone by the next.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::{Result, anyhow};
use rustix::fs::Mode;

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

    pub fn take(&self) -> Result<()> {
        let done = match self {
            Self::Write { file, library } => write(file, &line(library)),
            Self::Remove(file) => remove(file),
            Self::SetAside(file) => fs::rename(file, with_suffix(file, SET_ASIDE)),
            Self::Restore(file) => fs::rename(with_suffix(file, SET_ASIDE), file),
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

/// True of a dangling link too.
pub fn exists(file: &Path) -> bool {
    file.symlink_metadata().is_ok()
}

fn line(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn write(file: &Path, text: &[u8]) -> io::Result<()> {
    // Every user's programs read these files, however private root's mask is.
    rustix::process::umask(Mode::from_raw_mode(0o022));
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    let draft = with_suffix(file, ".new");
    fs::write(&draft, text)
        .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o644)))
        .and_then(|()| fs::rename(&draft, file))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Also removes the file's directory and `OpenCL` above it if that leaves them empty.
fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file)?;
    let _ = file
        .ancestors()
        .skip(1)
        .take(2)
        .try_for_each(fs::remove_dir);
    Ok(())
}
