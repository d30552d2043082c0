//! The `zeglass` command: a client of the public OpenCL API, like any other program.

#![deny(clippy::print_stdout, clippy::print_stderr)]

mod demo;
mod doctor;
mod front_end;
mod library;
mod output;
mod probe;
mod register;
mod registry;
mod routing;
mod run;
mod selftest;
mod session;
mod table;
mod worker;
#[allow(dead_code, reason = "the library uses the rest")]
#[path = "../../src/ze/sys/mod.rs"]
mod ze_sys;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};

use crate::worker::JobKind;

/// OpenCL/OpenGL sharing for Linux
///
/// zeglass lets OpenCL programs work on OpenGL buffers and textures (cl_khr_gl_sharing). It is an
/// OpenCL driver for Level Zero GPUs, and a loader layer that adds sharing to other drivers.
#[derive(Debug, Parser)]
#[command(name = "zeglass", version, disable_help_subcommand = true, after_long_help = ENVIRONMENT)]
enum Command {
    /// Show what this machine has, and the cause and fix of each problem
    ///
    /// Exits with 0 if nothing stops sharing and with 1 if something does.
    Doctor(doctor::Arguments),
    /// Check shared values for every target, format and route
    ///
    /// Exits with 0 if every value was right, with 1 if one was wrong or a driver failed, and
    /// with 2 if nothing could be tested.
    Selftest(selftest::Arguments),
    /// Run one program with zeglass first, installing nothing
    ///
    /// zeglass is the program's driver where there is a Level Zero device, and a layer over the
    /// installed drivers elsewhere. Exits as the program does.
    Run(run::Arguments),
    /// Register zeglass with the OpenCL loader, for every program
    Register(register::Arguments),
    /// Undo all that `register` did
    Unregister(register::Target),
    /// Show a galaxy that OpenCL moves and OpenGL draws, in a window or as a PNG
    Demo(demo::Arguments),
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the manual pages into a directory
    #[command(hide = true)]
    Manual { directory: PathBuf },
    /// Do a job for another zeglass process
    #[command(hide = true)]
    Worker { kind: JobKind, job: String },
}

const ENVIRONMENT: &str = "\
ZEGLASS_LOG=info makes any program that uses zeglass log the route of each shared object and the \
reason for each error. ZEGLASS_ROUTE=zero-copy, staged or copy forces a route. \
ZEGLASS_NATIVE=never makes the layer take over from a driver's own sharing.";

fn main() -> ExitCode {
    // Rust ignores this signal, and `zeglass doctor | head` would end with an error message.
    // SAFETY: restoring a default action has no preconditions.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let status = match Command::try_parse() {
        Ok(command) => dispatch(&command),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => {
            (help.print().map(|()| ExitCode::SUCCESS)).context("cannot write to standard output")
        }
    };
    status.unwrap_or_else(|error| {
        output::note(format_args!("zeglass: {error:#}"));
        ExitCode::from(2)
    })
}

fn dispatch(command: &Command) -> Result<ExitCode> {
    match command {
        Command::Doctor(arguments) => doctor::main(arguments),
        Command::Selftest(arguments) => selftest::main(arguments),
        Command::Run(arguments) => run::main(arguments),
        Command::Register(arguments) => register::register(arguments),
        Command::Unregister(target) => register::unregister(target),
        Command::Demo(arguments) => demo::main(arguments),
        Command::Worker { kind, job } => match kind {
            JobKind::Probe => worker::serve(job, probe::answer),
            JobKind::Selftest => worker::serve(job, selftest::work),
            JobKind::Demo => worker::serve(job, demo::work),
        },
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut public(), "zeglass", &mut script);
            output::bytes(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Manual { directory } => {
            clap_mangen::generate_to(public(), directory)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// The command line without its hidden subcommands, which completion scripts would offer.
fn public() -> clap::Command {
    let all = Command::command();
    let shown = all
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    clap::Command::new("zeglass")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .long_about(all.get_long_about().cloned().unwrap_or_default())
        .after_long_help(ENVIRONMENT)
        .disable_help_subcommand(true)
        .subcommand_required(true)
        .subcommands(shown.cloned())
}
