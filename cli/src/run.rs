//! `zeglass run`: one program with zeglass first.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;

use crate::front_end::Choice;
use crate::output;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    /// Put the GPU maker's name in the ICD's platform vendor and name, for programs that go by a list
    #[arg(long)]
    vendor_name: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    program: Vec<OsString>,
}

/// Becomes the program, so that its signals and exit status are the caller's to see.
pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let program = &arguments.program[0];
    let mut command = Command::new(program);
    command.args(&arguments.program[1..]);
    arguments.choice.front_end()?.open(&mut command)?;
    if arguments.vendor_name {
        command.env("ZEGLASS_VENDOR_NAME", "on");
    }
    let error = command.exec();
    output::note(format_args!(
        "zeglass: cannot run {}: {error}",
        program.display()
    ));
    // The statuses that a shell gives.
    Ok(ExitCode::from(match error.kind() {
        ErrorKind::NotFound => 127,
        _ => 126,
    }))
}
