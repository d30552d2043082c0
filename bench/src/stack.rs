//! Where a client runs: a rig, and the variables that choose a driver or a route on it.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::counts::{self, Counts};
use crate::protocol::Request;

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    rig: &'static str,
    pub is_latest: bool,
    variables: Vec<(&'static str, &'static str)>,
    has_layer: bool,
}

impl Stack {
    pub fn on(rig: &'static str) -> Self {
        Self {
            rig,
            is_latest: false,
            variables: Vec::new(),
            has_layer: true,
        }
    }

    pub fn latest(self) -> Self {
        Self {
            is_latest: true,
            ..self
        }
    }

    pub fn with(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    /// Forced, so that a figure cannot come from another route.
    pub fn route(self, route: &'static str) -> Self {
        self.with("ZEGLASS_ROUTE", route)
    }

    pub fn without_layer(self) -> Self {
        Self {
            has_layer: false,
            ..self
        }
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new(from_script("ZEGLASS_BENCH_ROOT")?.join("scripts/rig"));
        command
            .args(self.is_latest.then_some("--latest"))
            .arg(self.rig)
            .env("ZEGLASS_RIG_BUILD", "none")
            // The rigs turn it on for the tests. No application runs with it.
            .env("ZE_ENABLE_VALIDATION_LAYER", "0")
            .env_remove("ZEGLASS_ROUTE")
            .envs(self.variables.iter().copied());
        if !self.has_layer {
            command.args(["env", "--unset=OPENCL_LAYERS"]);
        }
        Ok(command)
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}{}",
            if self.is_latest { "--latest " } else { "" },
            self.rig
        )?;
        let mut devices = (self.variables.iter()).filter(|(name, _)| *name == "SIM_DEVICE");
        devices.try_for_each(|(_, device)| write!(out, " {device}"))
    }
}

/// A directory that `scripts/bench` has named.
pub fn from_script(variable: &str) -> Result<PathBuf> {
    let path = std::env::var_os(variable).context("run this through scripts/bench")?;
    Ok(path.into())
}

/// A running client. If it is dropped, the end of its input ends it.
pub struct Client {
    process: Child,
    answers: BufReader<ChildStdout>,
    profiles: TempDir,
    profile_count: u32,
}

impl Client {
    pub fn start(stack: &Stack, is_counted: bool) -> Result<Self> {
        let (mut command, profiles) = (stack.command()?, TempDir::new()?);
        if is_counted {
            // Valgrind shows another processor, and code compiled for one crashes on the other.
            command.env(
                "ZEGLASS_CACHE_DIR",
                from_script("ZEGLASS_BENCH_OUT")?.join("cache"),
            );
            // Or PoCL's hwloc says that it cannot read the processor under valgrind.
            command.env("HWLOC_COMPONENTS", "-x86");
            command.arg(from_script("VALGRIND_LIB")?.join("valgrind"));
            command.args(counts::OPTIONS);
            command.arg(format!(
                "--callgrind-out-file={}/profile",
                profiles.path().display()
            ));
            command.arg(format!("--log-file={}/log", profiles.path().display()));
        }
        command.arg(std::env::current_exe()?).arg("--client");
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        Ok(Self {
            process,
            answers,
            profiles,
            profile_count: 0,
        })
    }

    pub fn send(&mut self, request: Request) -> Result<()> {
        let input = self.process.stdin.as_mut().expect("it is piped");
        Ok(input.write_all((serde_json::to_string(&request)? + "\n").as_bytes())?)
    }

    pub fn receive(&mut self) -> Result<f64> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "the client stopped");
        (line.trim().parse()).with_context(|| format!("the client said {line:?}"))
    }

    pub fn ask(&mut self, request: Request) -> Result<f64> {
        self.send(request)?;
        self.receive()
    }

    /// For one step, as the mean of so many.
    pub fn count(&mut self, steps: u32) -> Result<Counts> {
        self.ask(Request::Count(steps))?;
        self.profile_count += 1;
        let path = self
            .profiles
            .path()
            .join(format!("profile.{}", self.profile_count));
        Ok(Counts::parse(&std::fs::read_to_string(path)?, steps))
    }

    /// Fails if the client finds that its work was not done.
    pub fn finish(mut self) -> Result<()> {
        let status = self.process.wait()?;
        ensure!(status.success(), "the client ended with {status}");
        Ok(())
    }
}
