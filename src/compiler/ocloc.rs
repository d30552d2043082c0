//! Runs `ocloc` as a child process. As a library it would take over the host's signal handlers.
//!
//! Only its front end runs, and for no particular device: the language that it accepts is given by
//! the extensions and features that we advertise. So the same compiler serves any Level Zero
//! device, including one that is newer or older than those it knows.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use memchr::memmem;

use super::scratch::Scratch;
use super::{Compiled, Failure, Header, Unit, source};
use crate::settings;

/// The built-in headers do not compile without these, whatever the device has.
const BASELINE: [&str; 4] = [
    "cl_khr_3d_image_writes",
    "__opencl_c_3d_image_writes",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
];

/// How the lines start that `ocloc` adds to the compiler's own.
const CHATTER: [&str; 3] = [
    "Build succeeded.",
    "Build failed with error code",
    "Command was: ",
];

/// Compiles `text`, the unit's source with its prelude.
pub fn run(program: &Path, unit: &Unit, text: &[u8]) -> Result<Compiled, Failure> {
    let directory = Scratch::new().map_err(no_scratch_space)?;
    let scratch = directory.path();
    let headers = write_headers(scratch, unit.headers)?;
    let mut command = command(program, scratch, text).map_err(no_scratch_space)?;
    let search = search_path(unit, scratch, headers.as_deref()).map_err(no_scratch_space)?;
    command
        .arg("-options")
        .arg(options(unit, &search))
        .arg("-internal_options")
        .arg(language(unit));

    let mut child = command.spawn().map_err(|error| {
        let why = format!("{} cannot be run: {error}", program.display());
        match error.raw_os_error() {
            Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::EAGAIN) => Failure::Host(why),
            _ => Failure::Unavailable(why),
        }
    })?;
    // If the host ignores SIGCHLD or reaps every child, the wait still lasts until the child has
    // ended, but has no status to give. What the child wrote then decides.
    let status = child.wait().ok();

    let output = fs::read(scratch.join("log")).map_err(no_scratch_space)?;
    let log = tidy(&String::from_utf8_lossy(&output), &search);
    match fs::read(scratch.join("program.spv")) {
        Ok(code) if status.is_none_or(|status| status.success()) => Ok(Compiled { code, log }),
        _ => Err(rejection(program, status, log)),
    }
}

fn no_scratch_space(error: io::Error) -> Failure {
    let directory = std::env::temp_dir();
    Failure::Host(format!(
        "the compiler's files cannot be kept in {}: {error}",
        directory.display()
    ))
}

/// The child keeps the application's working directory, where relative `-I` paths start.
fn command(program: &Path, scratch: &Path, text: &[u8]) -> io::Result<Command> {
    let input = scratch.join("program.cl");
    fs::write(&input, text)?;
    // A file, since the end of a pipe may never come if the host forks meanwhile.
    let log = File::create(scratch.join("log"))?;
    let mut command = Command::new(program);
    command
        .args(["compile", "-spv_only", "-output_no_suffix", "-file"])
        .arg(input)
        .arg("-out_dir")
        .arg(scratch)
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log);
    if settings::is_privileged() {
        command.env_clear();
    }
    Ok(command)
}

/// Writes embedded headers as files, and returns the directory that their names start from.
fn write_headers(scratch: &Path, headers: &[Header]) -> Result<Option<PathBuf>, Failure> {
    let climbs = |header: &Header| {
        let parts = header.name.components();
        parts.filter(|part| *part == Component::ParentDir).count()
    };
    let Some(depth) = headers.iter().map(climbs).max() else {
        return Ok(None);
    };
    // Deep enough for a name like `../a.h` to stay inside the scratch directory.
    let root = scratch.join(vec!["headers"; depth + 1].join("/"));
    // Of two headers with one name the first counts, so it is written last.
    for header in headers.iter().rev() {
        if header.name.is_absolute() || header.name.file_name().is_none() {
            let name = header.name.display();
            return Err(Failure::Rejected(format!(
                "error: the embedded header \"{name}\" must be named by a relative file name\n"
            )));
        }
        let path = root.join(header.name);
        fs::create_dir_all(path.parent().unwrap_or(&root))
            .and_then(|()| fs::write(&path, source::clean(header.text)))
            .map_err(no_scratch_space)?;
    }
    Ok(Some(root))
}

/// A directory to include from.
struct Directory {
    given_as: PathBuf,
    /// What the log calls it.
    shown_as: PathBuf,
}

fn search_path(unit: &Unit, scratch: &Path, headers: Option<&Path>) -> io::Result<Vec<Directory>> {
    let named = unit.options.include_directories.iter();
    let all = (headers.map(|root| (root, Path::new(""))).into_iter())
        .chain(named.map(|path| (path.as_path(), path.as_path())));
    let directory = |(index, (path, shown_as)): (usize, (&Path, &Path))| {
        let mut given_as = path.to_owned();
        if confuses_ocloc(path) {
            given_as = scratch.join(format!("include-{index}"));
            symlink(std::path::absolute(path)?, &given_as)?;
        }
        let shown_as = shown_as.into();
        Ok(Directory { given_as, shown_as })
    };
    all.enumerate().map(directory).collect()
}

/// Its parser cannot escape quotes, and it looks for some of its flags anywhere in the line.
fn confuses_ocloc(path: &Path) -> bool {
    let path = path.as_os_str().as_bytes();
    ["\"", "'", "\\", " -", "-cmc"]
        .iter()
        .any(|part| memmem::find(path, part.as_bytes()).is_some())
}

fn options(unit: &Unit, search: &[Directory]) -> OsString {
    // Type names are always asked for: they make the messages about a wrong argument readable.
    let flags = [&["-cl-kernel-arg-info"], &unit.options.front_end[..]].concat();
    let mut line = OsString::from(flags.join(" "));
    for Directory { given_as, .. } in search {
        line.extend([" -I \"".as_ref(), given_as.as_os_str(), "\"".as_ref()]);
    }
    line
}

fn language(unit: &Unit) -> String {
    let mut names = [&BASELINE, unit.macros].concat();
    names.retain(|name| unit.options.knows(name));
    format!("-cl-ext=-all,+{}", names.join(",+"))
}

/// The compiler's messages, without what only concerns how we ran it.
fn tidy(output: &str, search: &[Directory]) -> String {
    let is_message = |line: &&str| !CHATTER.iter().any(|start| line.starts_with(start));
    let mut log: String = output.split_inclusive('\n').filter(is_message).collect();
    for Directory { given_as, shown_as } in search {
        let prefix = |path: &Path| path.join("").display().to_string();
        log = log.replace(&prefix(given_as), &prefix(shown_as));
    }
    log.truncate(log.trim_end().len());
    if !log.is_empty() {
        log.push('\n');
    }
    log
}

fn rejection(program: &Path, status: Option<ExitStatus>, mut log: String) -> Failure {
    /// What the dynamic linker exits with when a library is missing.
    const CANNOT_START: i32 = 127;
    let program = program.display();
    let code = status.map(|status| status.code());
    if code == Some(Some(CANNOT_START)) {
        return Failure::Unavailable(format!("{program} cannot start: {}", log.trim_end()));
    }
    if log.is_empty() || code == Some(None) {
        let how = status.map_or_else(String::new, |status| format!(" ({status})"));
        log += &format!("error: {program} ended without a result{how}\n");
    }
    Failure::Rejected(log)
}
