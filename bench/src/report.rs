//! The results as Markdown.

use anyhow::{Context, Result};

use crate::counts::Counts;
use crate::rows::{Measure, Row, Target};
use crate::statistics::Figure;

const BEGIN: &str = "<!-- scripts/bench --update-docs writes from here -->\n";
const END: &str = "<!-- to here -->\n";

pub struct Outcome<'a> {
    pub row: &'a Row,
    /// `None` if it could not be measured.
    pub figure: Option<Figure>,
    /// Of a step of each side, as far as they are known.
    pub seconds: Vec<f64>,
    pub counts: Vec<Option<Counts>>,
}

impl Outcome<'_> {
    pub fn summary(&self) -> Vec<String> {
        let row = self.row;
        let (measured, spread, verdict) = match self.figure {
            None => (String::new(), String::new(), "**failed**"),
            Some(Figure {
                value,
                spread: [low, high],
            }) => {
                let (measured, spread) = match row.measure {
                    Measure::Amount(_, amount) => (
                        format!("{} {}", number(value.max(0.0)), amount.unit()),
                        String::new(),
                    ),
                    _ => (
                        format!("{}x", ratio(value)),
                        format!("{} to {}", ratio(low), ratio(high)),
                    ),
                };
                match row.target {
                    Target::Report => (measured, spread, ""),
                    target if target.is_met(value) => (measured, spread, "met"),
                    _ => (measured, spread, "**missed**"),
                }
            }
        };
        let target = match row.target {
            Target::AtMost(limit) => format!("at most {limit}x"),
            Target::AtLeast(limit) => format!("at least {limit}x"),
            Target::Amount(count) => format!("{count}"),
            Target::Report => "report".into(),
        };
        let (name, title, rig) = (row.name.into(), row.title.clone(), row.stack().to_string());
        vec![name, title, rig, measured, spread, target, verdict.into()]
    }

    fn details(&self) -> impl Iterator<Item = Vec<String>> {
        self.row.sides().iter().enumerate().map(|(index, side)| {
            let seconds = self.seconds.get(index).copied();
            let mut cells = vec![
                self.row.name.into(),
                side.stack.to_string(),
                side.label.into(),
                seconds.map(time).unwrap_or_default(),
            ];
            if let Some(Some(Counts {
                process,
                library,
                system_calls,
            })) = self.counts.get(index)
            {
                let both = |all: f64, ours: f64| match library.instructions > 0.0 {
                    true => format!("{} ({})", count(all), count(ours)),
                    false => count(all),
                };
                cells.push(both(process.instructions, library.instructions));
                cells.push(count(*system_calls));
                cells.push(both(process.allocations, library.allocations));
            }
            cells
        })
    }
}

pub fn tables(outcomes: &[Outcome], load: &str) -> String {
    let summary = table(
        &[
            "Row", "Measure", "Rig", "Measured", "Spread", "Target", "Verdict",
        ],
        outcomes.iter().map(Outcome::summary),
    );
    let details = table(
        &[
            "Row",
            "Rig",
            "Side",
            "Time",
            "Instructions",
            "System calls",
            "Allocations",
        ],
        (outcomes.chunk_by(|first, next| first.row.sides() == next.row.sides()))
            .flat_map(|alike| alike[0].details()),
    );
    format!(
        "The load average was {load} as the timings ended; the benchmark alone makes about 1.\n\n\
         {summary}\nOne step of each side. Counts are the whole process's, with those of \
         `libzeglass.so` itself in brackets.\n\n{details}"
    )
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut lines = vec![headings.iter().map(ToString::to_string).collect::<Vec<_>>()];
    lines.extend(rows);
    lines
        .iter_mut()
        .for_each(|cells| cells.resize(headings.len(), String::new()));
    let width = |column: usize| {
        lines
            .iter()
            .map(|cells| cells[column].chars().count())
            .max()
    };
    let widths: Vec<_> = (0..headings.len()).filter_map(width).collect();
    lines.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let line = |cells: &Vec<String>| {
        let cells = cells
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    lines.iter().map(line).collect()
}

/// `page` with `results` between its two marks.
pub fn splice(page: &str, results: &str) -> Result<String> {
    let parts = page.split_once(BEGIN).zip(page.split_once(END));
    let ((before, _), (_, after)) = parts.context("the page has lost its marks")?;
    Ok(format!("{before}{BEGIN}\n{results}\n{END}{after}"))
}

/// To three figures.
fn number(value: f64) -> String {
    let decimals = 2 - value.log10().floor().clamp(0.0, 2.0) as usize;
    ((value * 10f64.powi(decimals as i32)).round() / 10f64.powi(decimals as i32)).to_string()
}

fn ratio(value: f64) -> String {
    match value {
        ..0.1 | 0.99..1.03 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        _ => format!("{value:.0}"),
    }
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..0.9995e-3 => format!("{} µs", number(seconds * 1e6)),
        _ => format!("{} ms", number(seconds * 1e3)),
    }
}

fn count(value: f64) -> String {
    match value {
        ..1e4 => format!("{value:.0}"),
        ..1e6 => format!("{} k", number(value / 1e3)),
        _ => format!("{} M", number(value / 1e6)),
    }
}
