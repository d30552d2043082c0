//! From a survey to problems, each with its cause and its fix. Nothing here touches the machine.

mod gpus;
mod installation;
mod reach;
mod routes;

use serde::Serialize;

use super::survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Something cannot share at all.
    Error,
    /// Sharing works, but more slowly, on fewer devices or only under `zeglass run`.
    Warning,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub id: &'static str,
    pub severity: Severity,
    pub cause: String,
    pub fix: String,
}

fn error(id: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding {
        id,
        severity: Severity::Error,
        cause: cause.into(),
        fix: fix.into(),
    }
}

fn warning(id: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding {
        severity: Severity::Warning,
        ..error(id, cause, fix)
    }
}

/// `text` as one word of a command line.
fn quoted(text: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "/._-+".contains(character);
    if text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Errors first.
pub fn of(survey: &Survey) -> Vec<Finding> {
    let topics = [installation::of, gpus::of, reach::of, routes::of];
    let mut findings = Vec::from_iter(topics.iter().flat_map(|of| of(survey)));
    findings.sort_by_key(|finding| finding.severity);
    findings
}
