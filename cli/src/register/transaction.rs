//! Changes to files that are made all together or not at all.
//!
//! Nothing is deleted before the end: a file that is replaced or removed is renamed, so that
//! undoing needs no room on the disk. Loaders pass over the names that are used meanwhile.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{io, mem, ptr};

use anyhow::{Result, anyhow};
use rustix::fs::Mode;

const DRAFT: &str = ".zeglass-new";
const BACKUP: &str = ".zeglass-old";

enum Change {
    MadeDirectory(PathBuf),
    MadeFile(PathBuf),
    Renamed { from: PathBuf, to: PathBuf },
}

#[derive(Default)]
pub struct Transaction {
    changes: Vec<Change>,
    backups: Vec<PathBuf>,
}

impl Transaction {
    /// Keeps the changes that `work` makes if it succeeds, and undoes them if it fails.
    pub fn run(work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        // Every user's programs read these files, however private root's mask is.
        rustix::process::umask(Mode::from_raw_mode(0o022));
        let _signals = BlockedSignals::new();
        let mut transaction = Self::default();
        let Err(error) = work(&mut transaction) else {
            transaction.commit();
            return Ok(());
        };
        Err(match transaction.roll_back() {
            Ok(()) => anyhow!("{error}. Nothing was changed"),
            Err(why) => anyhow!("{error}. The changes before it could not all be undone: {why}"),
        })
    }

    pub fn write(&mut self, file: &Path, text: &[u8]) -> io::Result<()> {
        self.make_directory(file.parent().unwrap_or(file))?;
        let draft = with_suffix(file, DRAFT);
        self.changes.push(Change::MadeFile(draft.clone()));
        fs::write(&draft, text)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o644))?;
        self.rename(&draft, file)
    }

    pub fn remove(&mut self, file: &Path) -> io::Result<()> {
        if file.symlink_metadata()?.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let backup = with_suffix(file, BACKUP);
        self.rename_over(file, &backup)?;
        self.backups.push(backup);
        Ok(())
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        if exists(to) {
            self.remove(to)?;
        }
        self.rename_over(from, to)
    }

    fn rename_over(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        self.changes.push(Change::Renamed {
            from: from.to_owned(),
            to: to.to_owned(),
        });
        Ok(())
    }

    fn make_directory(&mut self, directory: &Path) -> io::Result<()> {
        if directory.as_os_str().is_empty() || directory.is_dir() {
            return Ok(());
        }
        self.make_directory(directory.parent().unwrap_or(Path::new("")))?;
        fs::create_dir(directory)?;
        self.changes.push(Change::MadeDirectory(directory.into()));
        Ok(())
    }

    /// Also removes a removed file's directory and `OpenCL` above it, if that leaves them empty.
    fn commit(self) {
        for backup in self.backups {
            let _ = fs::remove_file(&backup);
            let mut directories = backup.ancestors().skip(1).take(2);
            let _ = directories.try_for_each(fs::remove_dir);
        }
    }

    /// Undoes all that it can, and gives the first error.
    fn roll_back(self) -> io::Result<()> {
        let mut result = Ok(());
        for change in self.changes.into_iter().rev() {
            result = result.and(match change {
                Change::MadeDirectory(directory) => fs::remove_dir(directory),
                Change::MadeFile(file) if file.is_file() => fs::remove_file(file),
                Change::MadeFile(_) => Ok(()),
                Change::Renamed { from, to } => fs::rename(to, from),
            });
        }
        result
    }
}

/// Keeps ^C and every other signal that can wait from this thread, until it is dropped.
struct BlockedSignals {
    before: libc::sigset_t,
}

impl BlockedSignals {
    fn new() -> Self {
        // SAFETY: zeros are a valid set, and both pointers are to live ones.
        unsafe {
            let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
            Self { before }
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that the thread had.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, ptr::null_mut()) };
    }
}

/// True of a dangling link too.
pub fn exists(file: &Path) -> bool {
    file.symlink_metadata().is_ok()
}

pub fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
