//! `zeglass doctor`: surveys the machine, draws findings from the survey, and prints both.

mod distribution;
mod findings;
mod gpus;
mod survey;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use self::findings::{Finding, Severity};
use self::survey::Survey;
use crate::{output, probe};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Print everything as JSON, for a bug report
    #[arg(long)]
    json: bool,
    /// How long a driver may take to answer
    #[arg(long, value_name = "SECONDS", default_value_t = probe::TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Read the registration, GPUs, groups and os-release under DIR in place of /
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Diagnosis {
    #[serde(flatten)]
    pub survey: Survey,
    findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn make(root: Option<&Path>, limit: Duration) -> Self {
        let survey = Survey::take(root, limit);
        Self {
            findings: findings::of(&survey),
            survey,
        }
    }
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    if let Some(root) = &arguments.root {
        anyhow::ensure!(root.is_dir(), "{} is not a directory", root.display());
    }
    let limit = Duration::from_secs(arguments.timeout);
    let diagnosis = Diagnosis::make(arguments.root.as_deref(), limit);
    let Diagnosis { survey, findings } = &diagnosis;
    if arguments.json {
        output::json(&diagnosis)?;
    } else {
        output::line(text::render(survey, findings))?;
    }
    let broken = findings
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    Ok(ExitCode::from(u8::from(broken)))
}
