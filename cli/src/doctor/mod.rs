//! `zeglass doctor`: surveys the machine, draws findings from the survey, and prints both.

mod findings;
mod nodes;
mod survey;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use self::findings::{Finding, Severity};
use self::survey::Survey;
use crate::probe;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print everything as JSON, for a bug report
    #[arg(long)]
    json: bool,
    /// How long a driver may take to answer
    #[arg(long, value_name = "SECONDS", default_value_t = probe::TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Read the registration, render nodes and groups under DIR in place of /
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    survey: &'a Survey,
    findings: &'a [Finding],
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(root) = &arguments.root {
        anyhow::ensure!(root.is_dir(), "{} is not a directory", root.display());
    }
    let survey = Survey::take(
        arguments.root.as_deref(),
        Duration::from_secs(arguments.timeout),
    );
    let findings = &findings::of(&survey);
    if arguments.json {
        println!(
            "{}",
            serde_json::to_string_pretty(&Report {
                survey: &survey,
                findings
            })?
        );
    } else {
        text::print(&survey, findings);
    }
    let broken = findings
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    Ok(ExitCode::from(u8::from(broken)))
}
