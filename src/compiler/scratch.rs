//! The private directory of one run of the compiler.
//!
//! Its owner holds a lock on it, which the kernel drops however the process ends. So a directory
//! that can be locked was left by a process that died in a build, and the next process removes it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use tempfile::TempDir;

/// Earlier releases have a dot for the last dash. They take no lock, so their directories stay.
const PREFIX: &str = "zeglass-build-";
const RANDOM_LENGTH: usize = 8;

/// Removed when it is dropped.
pub struct Scratch {
    directory: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        static SWEPT: AtomicBool = AtomicBool::new(false);
        if !SWEPT.swap(true, Ordering::Relaxed) {
            remove_abandoned(&std::env::temp_dir());
        }
        loop {
            let directory = tempfile::Builder::new()
                .prefix(PREFIX)
                .rand_bytes(RANDOM_LENGTH)
                .permissions(Permissions::from_mode(0o700))
                .tempdir()?;
            // Until it is locked, another process may take it for abandoned.
            let lock = match open(directory.path()) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // Where the file system has no locks, nobody else gets one either.
            if try_lock(&lock) != Err(Errno::WOULDBLOCK) && directory.path().exists() {
                return Ok(Self {
                    directory,
                    _lock: lock,
                });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

fn open(directory: &Path) -> io::Result<File> {
    let flags = libc::O_DIRECTORY | libc::O_NOFOLLOW;
    (File::options().read(true).custom_flags(flags)).open(directory)
}

fn try_lock(directory: &File) -> Result<(), Errno> {
    flock(directory, FlockOperation::NonBlockingLockExclusive)
}

fn remove_abandoned(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = name.as_bytes().strip_prefix(PREFIX.as_bytes());
        if random.is_some_and(|random| random.len() == RANDOM_LENGTH)
            && let Ok(directory) = open(&entry.path())
            && directory.metadata().is_ok_and(|it| it.uid() == user)
            && try_lock(&directory).is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
