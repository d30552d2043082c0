//! The command under test, and private roots for it to work on.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use support::system_driver;
use tempfile::TempDir;

pub fn library() -> PathBuf {
    support::library().into()
}

pub fn executable() -> PathBuf {
    library().with_file_name("zeglass")
}

/// Without the rig's layer, so that whatever sharing there is comes from the command.
pub fn command(program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    for name in [
        "OPENCL_LAYERS",
        "OCL_ICD_PLATFORM_SORT",
        "ZEGLASS_ROUTE",
        "ZEGLASS_LOG",
    ] {
        command.env_remove(name);
    }
    command
}

pub fn zeglass(arguments: &[&str]) -> Command {
    command(executable(), arguments)
}

pub fn script(name: &str, arguments: &[&str]) -> Command {
    command(support::repository().join("scripts").join(name), arguments)
}

pub struct Output {
    pub out: String,
    pub err: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).expect("standard output is JSON")
    }
}

pub trait Expect {
    /// Runs the command and asserts its exit status.
    fn exits(&mut self, status: i32) -> Output;

    /// Makes it run as somebody whom permissions bind.
    fn unprivileged(&mut self) -> &mut Self;
}

impl Expect for Command {
    #[track_caller]
    fn exits(&mut self, status: i32) -> Output {
        let output = self.output().expect("the command starts");
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        assert_eq!(output.status.code(), Some(status), "{self:?}\n{out}\n{err}");
        Output { out, err }
    }

    fn unprivileged(&mut self) -> &mut Self {
        const NOBODY: u32 = 65534;
        // SAFETY: the call takes no argument.
        if unsafe { libc::geteuid() } == 0 {
            self.uid(NOBODY).gid(NOBODY)
        } else {
            self
        }
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

/// A directory that stands for `/`. Its name has a space, as users' directories do.
pub struct Root(TempDir);

impl Root {
    pub fn new() -> Self {
        let open = Permissions::from_mode(0o755);
        Self(
            tempfile::Builder::new()
                .prefix("zeglass root")
                .permissions(open)
                .tempdir()
                .unwrap(),
        )
    }

    pub fn with_drivers(names: &[&str]) -> Self {
        let root = Self::new();
        for name in names {
            root.add_driver(name, &system_driver(name));
        }
        root
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    pub fn join(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn vendors(&self) -> PathBuf {
        self.join("etc/OpenCL/vendors")
    }

    pub fn write(&self, path: &str, contents: &str) -> PathBuf {
        let path = self.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn add_driver(&self, name: &str, library: &str) {
        self.write(&format!("etc/OpenCL/vendors/{name}.icd"), library);
    }

    /// Builds `broken_driver.c` with these options.
    pub fn broken_library(&self, name: &str, options: &[&str]) -> String {
        let (source, library) = (
            support::repository().join("tests/command/broken_driver.c"),
            self.join(name),
        );
        command("cc", &["-shared", "-fPIC"])
            .args(options)
            .arg(source)
            .arg("-o")
            .arg(&library)
            .exits(0);
        library.to_str().unwrap().to_owned()
    }

    /// The command with `--root`.
    pub fn zeglass(&self, arguments: &[&str]) -> Command {
        let mut command = zeglass(arguments);
        command.args(["--root", self.path()]);
        command
    }

    /// One of `scripts/`, on a path that lacks the programs whose names start in these ways.
    pub fn script_without(&self, starts: &[&str], name: &str, arguments: &[&str]) -> Command {
        let programs = self.join(&format!("without {}", starts.join(" ")));
        fs::create_dir_all(&programs).unwrap();
        for directory in env::split_paths(&env::var_os("PATH").unwrap()) {
            for program in fs::read_dir(directory).into_iter().flatten().flatten() {
                let name = program.file_name();
                let is_hidden = starts
                    .iter()
                    .any(|start| name.to_string_lossy().starts_with(start));
                // Of two with one name the first stays, as on the path.
                if !is_hidden && !programs.join(&name).is_symlink() {
                    symlink(program.path(), programs.join(&name)).unwrap();
                }
            }
        }
        let mut script = script(name, arguments);
        script.env("PATH", programs);
        script
    }

    /// Copies these files into `bin`, where any user can reach them, and gives the command there.
    pub fn copy_of(&self, files: &[PathBuf], arguments: &[&str]) -> Command {
        let bin = self.join("bin");
        // A copy made by this process could still be open in another test's child, and so be busy.
        command("install", &["-Dt"]).arg(&bin).args(files).exits(0);
        let mut copy = command(bin.join("zeglass"), arguments);
        copy.args(["--root", self.path()]).current_dir(self.path());
        copy
    }

    /// The platforms that the real loader lists for this root, in order.
    pub fn platforms(&self) -> Vec<String> {
        platforms(command("clinfo", &["-l"]).env("OCL_ICD_VENDORS", self.vendors()))
    }

    /// Every path with its mode and contents.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        fn walk(directory: &Path, found: &mut BTreeMap<PathBuf, (u32, Vec<u8>)>) {
            for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
                let status = entry.metadata().unwrap();
                found.insert(
                    entry.path(),
                    (status.mode(), fs::read(entry.path()).unwrap_or_default()),
                );
                if status.is_dir() {
                    walk(&entry.path(), found);
                }
            }
        }
        let mut found = BTreeMap::new();
        walk(self.0.path(), &mut found);
        found
    }
}

/// The platform names in the output of a command that runs `clinfo -l`.
pub fn platforms(clinfo: &mut Command) -> Vec<String> {
    let name = |line: &str| {
        Some(
            line.strip_prefix("Platform #")?
                .split_once(": ")?
                .1
                .to_owned(),
        )
    };
    clinfo.exits(0).out.lines().filter_map(name).collect()
}

pub const POCL: &str = "Portable Computing Language";
