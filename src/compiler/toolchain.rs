//! Finds Intel's offline compiler, and tells one installation of it from another.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::{Access, access};

use super::cache::{Key, KeyBuilder};
use crate::settings;

const SYSTEM_DIRECTORIES: [&str; 2] = ["/usr/local/bin", "/usr/bin"];

/// `ocloc` is a small program over the first three. The others make and load native code.
const LIBRARIES: [&str; 5] = [
    "libocloc",
    "libigdfcl",
    "libopencl-clang",
    "libigc",
    "libze_intel_gpu",
];

/// The compiler's path, or a message on why there is none.
pub fn ocloc() -> Result<&'static Path, &'static str> {
    static FOUND: OnceLock<Result<PathBuf, String>> = OnceLock::new();
    FOUND.get_or_init(find).as_deref().map_err(String::as_str)
}

fn find() -> Result<PathBuf, String> {
    if let Some(named) = &settings::get().ocloc {
        let path = std::path::absolute(named).ok();
        return path.filter(|path| is_program(path)).ok_or_else(|| {
            let named = named.display();
            format!("ZEGLASS_OCLOC names {named}, which is not a program that can be run")
        });
    }
    search_path("PATH")
        .into_iter()
        .chain(SYSTEM_DIRECTORIES.map(PathBuf::from))
        .find_map(|directory| find_in(&directory))
        .ok_or_else(|| {
            "the OpenCL C compiler, ocloc, is not on PATH: install intel-ocloc (intel-opencl-icd \
             on Debian 12), or name it in ZEGLASS_OCLOC"
                .into()
        })
}

/// The absolute directories in a variable such as `PATH`. A set-uid process trusts none.
fn search_path(variable: &str) -> Vec<PathBuf> {
    let value = env::var_os(variable).filter(|_| !settings::is_privileged());
    env::split_paths(&value.unwrap_or_default())
        .filter(|directory| directory.is_absolute())
        .collect()
}

/// Newer packages install `ocloc-VERSION`, and `ocloc` only as an alternative.
fn find_in(directory: &Path) -> Option<PathBuf> {
    let plain = directory.join("ocloc");
    if is_program(&plain) {
        return Some(plain);
    }
    let entries = fs::read_dir(directory).ok()?.flatten();
    entries
        .filter_map(|entry| Some((version_in(&entry.file_name())?, entry.path())))
        .filter(|(_, path)| is_program(path))
        .max()
        .map(|(_, path)| path)
}

/// Whether the compiler is known to be of this release of Intel's runtime or a later one, by the
/// year and the week. Its file has the release in its name from 24.31. Asking it would start a child
/// in every process that loads the platform.
pub fn is_at_least(release: [u32; 2]) -> bool {
    static VERSION: OnceLock<Option<Vec<u32>>> = OnceLock::new();
    let version =
        VERSION.get_or_init(|| version_in(ocloc().ok()?.canonicalize().ok()?.file_name()?));
    version
        .as_ref()
        .is_some_and(|version| version[..] >= release[..])
}

fn version_in(name: &OsStr) -> Option<Vec<u32>> {
    let version = name.to_str()?.strip_prefix("ocloc-")?;
    version.split('.').map(|part| part.parse().ok()).collect()
}

fn is_program(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// Changes when the compiler, one of its libraries or one of its `IGC_` switches does.
pub fn revision() -> &'static Key {
    static REVISION: OnceLock<Key> = OnceLock::new();
    REVISION.get_or_init(|| {
        let mut key = KeyBuilder::new("toolchain");
        for path in installed_files() {
            if let Ok(file) = fs::metadata(&path) {
                key.add(path.as_os_str().as_bytes());
                key.add(format!("{} {}", file.size(), file.mtime()));
            }
        }
        let mut switches: Vec<_> = env::vars_os().collect();
        switches.retain(|(name, _)| name.as_bytes().starts_with(b"IGC_"));
        switches.sort();
        for (name, value) in switches {
            key.add(name.as_bytes()).add(value.as_bytes());
        }
        key.finish()
    })
}

fn installed_files() -> Vec<PathBuf> {
    let program = ocloc().ok().and_then(|path| path.canonicalize().ok());
    let own_prefix = program.as_deref().and_then(|path| path.ancestors().nth(2));
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let mut directories = search_path("LD_LIBRARY_PATH");
    for prefix in ["/usr", "/usr/local"]
        .map(Path::new)
        .iter()
        .chain(&own_prefix)
    {
        directories.extend(["lib", "lib64", &multiarch].map(|name| prefix.join(name)));
    }
    directories.sort();
    directories.dedup();

    let is_library = |name: &[u8]| LIBRARIES.iter().any(|of| name.starts_with(of.as_bytes()));
    let mut files: Vec<_> = directories
        .iter()
        .flat_map(|directory| fs::read_dir(directory).into_iter().flatten().flatten())
        .filter(|entry| is_library(entry.file_name().as_bytes()))
        .map(|entry| entry.path())
        .chain(program)
        .collect();
    files.sort();
    files
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn the_plain_name_comes_first_and_then_the_newest_version() {
        let directory = tempfile::tempdir().unwrap();
        let install = |name: &str, mode| {
            let path = directory.path().join(name);
            let mut options = fs::File::options();
            options.write(true).create_new(true).mode(mode);
            options.open(&path).unwrap();
            path
        };
        install("oclock", 0o755);
        install("ocloc-27.1.0", 0o644);
        assert_eq!(find_in(directory.path()), None);
        install("ocloc-26.9.1", 0o755);
        let newest = install("ocloc-26.27.1", 0o755);
        assert_eq!(find_in(directory.path()), Some(newest));
        let plain = install("ocloc", 0o755);
        assert_eq!(find_in(directory.path()), Some(plain));
    }
}
