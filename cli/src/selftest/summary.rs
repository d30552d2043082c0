//! The results of a self-test, as a table or as JSON.

use std::collections::BTreeMap;
use std::process::ExitCode;

use serde::Serialize;

use super::checks::Verdict;
use super::route::Route;
use super::timing::Timing;
use crate::front_end::FrontEnd;
use crate::routing::Routing;
use crate::session::Description;
use crate::table;

const MOST_FAILURES_SHOWN: usize = 20;

#[derive(Serialize)]
pub struct Line {
    pub target: &'static str,
    pub format: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<[usize; 3]>,
    /// What was asked for.
    pub route: Route,
    pub verdict: Verdict,
    /// What the library chose, and why.
    pub taken: Option<Routing>,
    pub detail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
}

impl Line {
    fn is_failure(&self) -> bool {
        matches!(self.verdict, Verdict::Wrong | Verdict::Failed)
    }

    /// What it is counted as in the table.
    fn label(&self) -> Option<&str> {
        match (self.verdict, &self.taken) {
            (Verdict::Passed, Some(taken)) if self.route == Route::Auto => Some(&taken.route),
            (Verdict::Passed, _) => Some("ok"),
            (Verdict::Wrong, _) => Some("WRONG"),
            (Verdict::Failed, _) => Some("FAILED"),
            (Verdict::Unsupported, _) => None,
        }
    }
}

#[derive(Serialize)]
pub struct Summary {
    version: &'static str,
    #[serde(rename = "door")]
    front_end: FrontEnd,
    #[serde(flatten)]
    pub description: Description,
    passed: usize,
    unsupported: usize,
    wrong: usize,
    failed: usize,
    checks: Vec<Line>,
}

impl Summary {
    pub(super) fn new(front_end: FrontEnd, description: Description, checks: Vec<Line>) -> Self {
        let count = |verdict| checks.iter().filter(|line| line.verdict == verdict).count();
        Self {
            version: env!("CARGO_PKG_VERSION"),
            front_end,
            description,
            passed: count(Verdict::Passed),
            unsupported: count(Verdict::Unsupported),
            wrong: count(Verdict::Wrong),
            failed: count(Verdict::Failed),
            checks,
        }
    }

    pub fn status(&self) -> ExitCode {
        ExitCode::from(self.conclusion().0)
    }

    fn conclusion(&self) -> (u8, &'static str) {
        match (self.wrong + self.failed, self.passed) {
            (1.., _) => (1, "FAIL"),
            (0, 0) => (2, "NOTHING TESTED"),
            (0, 1..) => (0, "PASS"),
        }
    }

    /// The checks in which zeglass chose the route.
    pub fn unforced(&self) -> impl Iterator<Item = &Line> {
        self.checks.iter().filter(|line| line.route == Route::Auto)
    }

    pub fn render(&self) -> String {
        let mut text = format!("{}\n\n{}\n", self.description, table::render(&self.rows()));
        let times = self.times();
        if times.len() > 1 {
            text += &(table::render(&times) + "\n");
        }
        let mut failures = Vec::from_iter(self.checks.iter().filter(|line| line.is_failure()));
        let count = failures.len();
        failures.dedup_by_key(|line| (line.target, &line.detail));
        failures.truncate(MOST_FAILURES_SHOWN);
        for line in &failures {
            let (format, detail) = (
                line.format.unwrap_or(""),
                line.detail.as_deref().unwrap_or(""),
            );
            text += &format!(
                "{} {format} on route {}: {detail}\n",
                line.target,
                line.route.name()
            );
        }
        if count > failures.len() {
            text += &format!("and {} more, which --json lists\n", count - failures.len());
        }
        text + &self.last_line()
    }

    pub fn last_line(&self) -> String {
        let Self {
            passed,
            unsupported,
            wrong,
            failed,
            ..
        } = self;
        let word = self.conclusion().1;
        format!("{word}: {passed} right, {wrong} wrong, {failed} failed, {unsupported} unsupported")
    }

    /// A heading, and a row for each object and route that was timed.
    fn times(&self) -> Vec<Vec<String>> {
        let heading = ["a frame of", "route", "shared", "copied by hand", "ratio"];
        let mut rows = Vec::from_iter(self.checks.iter().filter_map(|line| {
            let Timing {
                shared_microseconds: shared,
                by_hand_microseconds: by_hand,
            } = line.timing?;
            Some(vec![
                line.format?.to_owned(),
                line.route.name(),
                format!("{:.3} ms", shared / 1e3),
                format!("{:.3} ms", by_hand / 1e3),
                format!("{:.3}", shared / by_hand),
            ])
        }));
        rows.sort_by(|one, other| one[0].cmp(&other[0]));
        rows.insert(0, heading.map(String::from).into());
        rows
    }

    /// A row for each target and a column for each route.
    fn rows(&self) -> Vec<Vec<String>> {
        let routes = distinct(self.checks.iter().map(|line| line.route));
        let row = |target: &str| {
            let cells = routes.iter().map(|route| self.cell(target, *route));
            [target.to_owned()].into_iter().chain(cells).collect()
        };
        let heading = ["target".to_owned()]
            .into_iter()
            .chain(routes.iter().map(|route| route.name()));
        let targets = distinct(self.checks.iter().map(|line| line.target));
        [heading.collect()]
            .into_iter()
            .chain(targets.into_iter().map(row))
            .collect()
    }

    fn cell(&self, target: &str, route: Route) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        let lines = self
            .checks
            .iter()
            .filter(|line| line.target == target && line.route == route);
        for label in lines.filter_map(Line::label) {
            *counts.entry(label).or_default() += 1;
        }
        let parts: Vec<_> = counts
            .iter()
            .map(|(label, count)| format!("{count} {label}"))
            .collect();
        if parts.is_empty() {
            "-".to_owned()
        } else {
            parts.join(", ")
        }
    }
}

/// In order of first appearance.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}
