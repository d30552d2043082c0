//! Work with drivers happens in a child process: a driver may crash or hang, and a loader reads its
//! environment once.
//!
//! The child is this command again. Its reports and the library's log share standard error, which
//! keeps each error message with the report that it explains.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::output;

const REPORT_PREFIX: &str = "zeglass-report: ";
const LOG_PREFIX: &str = "zeglass: ";

/// Whose job a worker does.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum JobKind {
    Probe,
    Selftest,
    Demo,
}

/// The command that starts a worker on `job`.
pub fn command(kind: JobKind, job: &impl Serialize) -> Command {
    // This name still leads to the running program after an upgrade has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    let kind = kind.to_possible_value().expect("no kind is hidden");
    let job = serde_json::to_string(job).expect("a job is plain data");
    command.args(["worker", kind.get_name(), &job]);
    // The library's errors and warnings explain a job's failures.
    if !shows_log() {
        command.env("ZEGLASS_LOG", "warn");
    }
    command
}

/// Whether the user has asked to see what the workers log.
fn shows_log() -> bool {
    let level = std::env::var("ZEGLASS_LOG").unwrap_or_default();
    matches!(
        level.trim().to_ascii_lowercase().as_str(),
        "info" | "debug" | "trace"
    )
}

/// The child's side.
pub fn serve<Job: DeserializeOwned>(
    job: &str,
    work: fn(&Job) -> anyhow::Result<()>,
) -> anyhow::Result<ExitCode> {
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    if let Err(error) = work(&serde_json::from_str(job)?) {
        send(&Err::<(), _>(format!("{error:#}")));
    }
    Ok(ExitCode::SUCCESS)
}

/// Tells the parent something.
pub fn report(value: &impl Serialize) {
    send(&Ok::<_, String>(value));
}

fn send(message: &impl Serialize) {
    let json = serde_json::to_string(message).expect("a report is plain data");
    // The first line end finishes whatever a driver has left half written.
    let _ = std::io::stderr().write_all(format!("\n{REPORT_PREFIX}{json}\n").as_bytes());
}

/// Why a worker gave no report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Failure {
    Error(String),
    Crashed(String),
    Hung { seconds: u64 },
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error(text) => f.write_str(text),
            Self::Crashed(how) => write!(f, "crashed ({how})"),
            Self::Hung { seconds } => write!(f, "gave no answer in {seconds} s"),
        }
    }
}

impl std::error::Error for Failure {}

/// The parent's side. Dropping it ends the child.
pub struct Worker {
    child: Child,
    lines: Receiver<String>,
    limit: Duration,
    /// What the child wrote between the last two reports.
    log: Vec<String>,
}

impl Worker {
    /// `limit` is how long each report may take.
    pub fn start(command: &mut Command, limit: Duration) -> Result<Self, Failure> {
        let mut child = (command.stdin(Stdio::null()).stdout(Stdio::null()))
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| Failure::Error(format!("cannot start a process: {error}")))?;
        let output = BufReader::new(child.stderr.take().expect("it was piped"));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            (output.split(b'\n').map_while(Result::ok))
                .try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self {
            child,
            lines,
            limit,
            log: Vec::new(),
        })
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Failure> {
        self.log.clear();
        let deadline = Instant::now() + self.limit;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let line = match self.lines.recv_timeout(left) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => return Err(self.crash()),
                Err(RecvTimeoutError::Timeout) => {
                    return Err(Failure::Hung {
                        seconds: self.limit.as_secs(),
                    });
                }
            };
            match line.strip_prefix(REPORT_PREFIX) {
                Some(json) => return self.read_report(json),
                None if line.is_empty() => {}
                None => {
                    if shows_log() {
                        output::note(&line);
                    }
                    self.log.push(line);
                }
            }
        }
    }

    /// The library's errors and warnings before the last report.
    pub fn complaints(&self) -> impl Iterator<Item = &str> {
        self.log.iter().filter_map(|line| {
            let (level, text) = line.strip_prefix(LOG_PREFIX)?.split_once(": ")?;
            matches!(level, "error" | "warn").then_some(text)
        })
    }

    /// `error` with the library's reason for it, if it gave one.
    pub fn explain(&self, error: &str) -> String {
        self.complaints()
            .last()
            .map_or(error.to_owned(), |why| format!("{error}: {why}"))
    }

    fn read_report<T: DeserializeOwned>(&self, json: &str) -> Result<T, Failure> {
        serde_json::from_str::<Result<T, String>>(json)
            .map_err(|error| Failure::Error(format!("a report was garbled: {error}")))?
            .map_err(|error| Failure::Error(self.explain(&error)))
    }

    fn crash(&mut self) -> Failure {
        let status = self
            .end()
            .map_or_else(|error| error.to_string(), describe_exit);
        let last_words = self
            .log
            .iter()
            .rev()
            .find(|line| !line.starts_with(LOG_PREFIX));
        Failure::Crashed(last_words.map_or(status.clone(), |line| format!("{status}; {line}")))
    }

    /// A process that is already on its way out keeps the status it had.
    fn end(&mut self) -> std::io::Result<ExitStatus> {
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn describe_exit(status: ExitStatus) -> String {
    match status.signal() {
        Some(_) => status.to_string().replacen(": ", " ", 1),
        None => format!("exit status {}", status.code().unwrap_or(-1)),
    }
}
