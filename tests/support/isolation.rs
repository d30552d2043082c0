//! Runs the body of a test in a process of its own, by starting the test binary again.
//!
//! The child runs the test function from the top and passes over every other isolated body in it,
//! so one test may hold several, in a loop or not. Code outside them runs in every process, and
//! must not touch GL or OpenCL.
//!
//! `ZEGLASS_TEST_WRAPPER` is a command line to put before each child (`valgrind -q`, or
//! `gdb -batch -ex run -ex bt --args`). Time limits are then twenty times as long.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::Log;

/// Tells a child which of its test's bodies to run.
const BODY: &str = "ZEGLASS_TEST_BODY";
/// The child's folder, which holds its output.
const FOLDER: &str = "ZEGLASS_TEST_FOLDER";
const WRAPPER: &str = "ZEGLASS_TEST_WRAPPER";

pub(crate) fn is_child() -> bool {
    env::var_os(BODY).is_some()
}

/// The file in which this child's standard error is collected.
pub(crate) fn own_stderr() -> PathBuf {
    let folder = env::var_os(FOLDER).expect("only the body of an isolated test has a log");
    Path::new(&folder).join("stderr")
}

/// Runs `body` in a new process with the defaults of [`Process`].
#[track_caller]
pub fn isolated(body: impl FnOnce()) {
    Process::new().run(body);
}

/// How to run a body. By default it has two minutes, and `ZEGLASS_LOG=info` unless that is set.
#[derive(Clone, Debug)]
pub struct Process {
    environment: Vec<(OsString, Option<OsString>)>,
    limit: Duration,
    label: String,
    wrapper: String,
}

/// What a child left behind.
#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: Log,
    /// Whether the body ran to its end.
    pub returned: bool,
    pub timed_out: bool,
}

impl Default for Process {
    fn default() -> Self {
        Self::new()
    }
}

impl Process {
    pub fn new() -> Self {
        let process = Self {
            environment: Vec::new(),
            limit: Duration::from_secs(120),
            label: String::new(),
            wrapper: env::var(WRAPPER).unwrap_or_default(),
        };
        process.env(
            "ZEGLASS_LOG",
            env::var_os("ZEGLASS_LOG").unwrap_or("info".into()),
        )
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment
            .push((name.into(), Some(value.as_ref().into())));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.environment.push((name.into(), None));
        self
    }

    pub fn uncached(self) -> Self {
        self.env("ZEGLASS_CACHE", "off")
    }

    pub fn seconds(self, limit: u64) -> Self {
        Self {
            limit: Duration::from_secs(limit),
            ..self
        }
    }

    /// Puts this command line before the child, in place of `ZEGLASS_TEST_WRAPPER`.
    pub fn under(self, wrapper: String) -> Self {
        Self { wrapper, ..self }
    }

    /// Tells the bodies of one test apart when one fails.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    /// Fails the test unless `body` returns, and its process then exits cleanly and in time.
    #[track_caller]
    pub fn run(&self, body: impl FnOnce()) {
        let Some(child) = self.dispatch(body) else {
            return;
        };
        // libtest shows these only on failure or with --nocapture.
        print!("{}", child.stdout);
        eprint!("{}", child.stderr.text);
        let (label, environment) = (&self.label, &self.environment);
        assert!(
            !child.timed_out,
            "[{label}] ran out of time, with {environment:?}"
        );
        assert!(
            child.status.success(),
            "[{label}] ended with {}, with {environment:?}",
            child.status
        );
        assert!(
            child.returned,
            "[{label}] exited before its end, with {environment:?}"
        );
    }

    /// Leaves the judging to the caller. This must be the last isolated body of its test, since the
    /// child of a later one would have no outcome to return here.
    pub fn output(&self, body: impl FnOnce()) -> Finished {
        self.dispatch(body)
            .expect("`output` is the last isolated body of its test")
    }

    /// The parent gets the outcome. A child never returns from its own body, and skips the others.
    fn dispatch(&self, body: impl FnOnce()) -> Option<Finished> {
        thread_local!(static BODIES: Cell<u32> = const { Cell::new(0) });
        let index = BODIES.replace(BODIES.get() + 1).to_string();
        match env::var(BODY) {
            Err(_) => Some(self.supervise(&index)),
            Ok(wanted) if wanted == index => {
                body();
                // Unlike a new file, this needs no descriptor.
                fs::create_dir(own_stderr().with_file_name("returned")).unwrap();
                std::process::exit(0)
            }
            Ok(_) => None,
        }
    }

    fn supervise(&self, index: &str) -> Finished {
        let folder = tempfile::tempdir().unwrap();
        let file = |name| {
            File::options()
                .create(true)
                .append(true)
                .open(folder.path().join(name))
                .unwrap()
        };
        let read = |name| {
            String::from_utf8_lossy(&fs::read(folder.path().join(name)).unwrap()).into_owned()
        };
        let mut command = this_test(&self.wrapper);
        command.env(BODY, index).env(FOLDER, folder.path());
        command
            .stdin(Stdio::null())
            .stdout(file("stdout"))
            .stderr(file("stderr"));
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let limit = self.limit * if self.wrapper.is_empty() { 1 } else { 20 };
        let (status, timed_out) = wait(command.spawn().unwrap(), limit);
        Finished {
            status,
            timed_out,
            stdout: read("stdout").replacen("\nrunning 1 test\n", "", 1),
            stderr: Log {
                text: read("stderr"),
            },
            returned: folder.path().join("returned").exists(),
        }
    }
}

/// The command that runs only the calling test. libtest names each thread after its test.
fn this_test(wrapper: &str) -> Command {
    let mut words: Vec<OsString> = wrapper.split_whitespace().map(OsString::from).collect();
    words.push(env::current_exe().unwrap().into());
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command.arg(
        thread::current()
            .name()
            .expect("called on the test's own thread"),
    );
    command.args(["--exact", "--nocapture", "--include-ignored", "--quiet"]);
    command
}

/// The exit status, and whether the child had to be killed.
fn wait(mut child: Child, limit: Duration) -> (ExitStatus, bool) {
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait().unwrap() {
            return (status, false);
        }
        thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    (child.wait().unwrap(), true)
}
