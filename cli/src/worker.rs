//! Work with drivers happens in a child process: a driver may crash or hang, a loader reads its
//! environment once, and the library's log is the only place that names a route.
//!
//! The child is this command again. Its reports and the library's log share standard error, which
//! keeps them in order.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{demo, probe, selftest};

const REPORT_PREFIX: &str = "zeglass-report: ";
const LOG_PREFIX: &str = "zeglass: ";

#[derive(Debug, Serialize, Deserialize)]
pub enum Job {
    Probe(probe::Question),
    Selftest(selftest::Job),
    Demo(demo::Job),
}

impl Job {
    pub fn command(&self) -> Command {
        // This name still leads to the running program after an upgrade has replaced its file.
        let mut command = Command::new("/proc/self/exe");
        let job = serde_json::to_string(self).expect("a job is plain data");
        command.args(["worker", &job]);
        if !matches!(log_level().as_str(), "debug" | "trace") {
            command.env("ZEGLASS_LOG", "info");
        }
        command
    }
}

/// What the user has set `ZEGLASS_LOG` to.
fn log_level() -> String {
    std::env::var("ZEGLASS_LOG")
        .unwrap_or_default()
        .trim()
        .to_ascii_lowercase()
}

/// The child's side.
pub fn main(job: &str) -> anyhow::Result<ExitCode> {
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    let done = match serde_json::from_str(job)? {
        Job::Probe(question) => probe::answer(&question),
        Job::Selftest(job) => selftest::work(&job),
        Job::Demo(job) => demo::work(&job),
    };
    if let Err(error) = done {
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

/// A route that the library logged for a shared object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Routing {
    pub route: String,
    pub reason: String,
}

impl Routing {
    fn parse(line: &str) -> Option<Self> {
        let (route, rest) = line.split_once("route=")?.1.split_once(" reason=\"")?;
        Some(Self {
            route: route.to_owned(),
            reason: rest.rsplit_once('"')?.0.to_owned(),
        })
    }

    /// Names the route of an object for which the library may have logged none.
    pub fn describe(routing: Option<&Self>) -> String {
        routing.map_or("the driver's own sharing".to_owned(), |routing| {
            format!("{} ({})", routing.route, routing.reason)
        })
    }
}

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
                    if matches!(log_level().as_str(), "info" | "debug" | "trace") {
                        eprintln!("{line}");
                    }
                    self.log.push(line);
                }
            }
        }
    }

    /// The route of the last object shared before the last report.
    pub fn routing(&self) -> Option<Routing> {
        self.log.iter().rev().find_map(|line| Routing::parse(line))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_is_read_from_its_log_line() {
        let routing =
            Routing::parse(r#"zeglass: info: texture 3: route=staged reason="a "Y" tile""#);
        assert_eq!(
            Routing::describe(routing.as_ref()),
            r#"staged (a "Y" tile)"#
        );
        assert_eq!(Routing::parse("zeglass: info: no route= here"), None);
    }
}
