//! The benchmark. It starts copies of itself on the rigs as clients, and has them take turns.

mod client;
mod counts;
mod measure;
mod plot;
mod protocol;
mod report;
mod rows;
mod stack;
mod statistics;

use std::fs;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use counts::Counts;
use measure::Side;
use protocol::Workload;
use report::Outcome;
use rows::{Measure, Row};
use stack::from_script;
use statistics::Figure;

const PLOT: &str = "plot";
const PLOT_FILE: &str = "frame-cost.svg";

/// Measures what sharing costs. A missed target is reported; only a row that cannot be measured
/// makes the run fail. See docs/performance.md.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Options {
    /// What to measure; everything by default
    #[arg(value_name = "ROW", value_parser = PossibleValuesParser::new(names()))]
    rows: Vec<String>,
    /// Leave out what needs `scripts/rig --latest`, whose first use installs about 2 GB
    #[arg(long)]
    no_latest: bool,
    /// Leave out the counts, which take most of the time
    #[arg(long)]
    no_counts: bool,
    /// Put the tables and the plot of a whole run into docs/
    #[arg(long, conflicts_with_all = ["rows", "no_latest", "no_counts"])]
    update_docs: bool,
    #[arg(long, hide = true)]
    client: bool,
}

fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = rows::all().iter().map(|row| row.name).collect();
    names.dedup();
    names.push(PLOT);
    names
}

impl Options {
    fn selects(&self, name: &str) -> bool {
        self.rows.is_empty() || self.rows.iter().any(|row| row == name)
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let result = if options.client {
        client::serve()
    } else {
        run(&options)
    };
    result.map_or_else(
        |error| {
            eprintln!("bench: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(options: &Options) -> Result<()> {
    let mut rows = rows::all();
    rows.retain(|row| options.selects(row.name) && !(options.no_latest && row.stack().is_latest));
    let mut outcomes: Vec<_> = rows.iter().map(outcome).collect();
    let load = fs::read_to_string("/proc/loadavg")?;
    let load = load.split(' ').next().unwrap_or_default();
    if !options.no_counts {
        add_counts(&mut outcomes);
    }
    let tables = report::tables(&outcomes, load);
    if !outcomes.is_empty() {
        print!("{tables}");
    }
    let out = from_script("ZEGLASS_BENCH_OUT")?;
    if options.selects(PLOT) {
        eprintln!("bench: measuring for the plot");
        let picture = plot::draw(&plot::measure(!options.no_latest)?)?;
        fs::create_dir_all(&out)?;
        fs::write(out.join(PLOT_FILE), picture)?;
        println!("\nThe plot is {}", out.join(PLOT_FILE).display());
    }
    let is_whole = outcomes.iter().all(|outcome| outcome.figure.is_some());
    ensure!(is_whole, "a row could not be measured");
    if options.update_docs {
        let docs = from_script("ZEGLASS_BENCH_ROOT")?.join("docs");
        let page = docs.join("performance.md");
        fs::write(&page, report::splice(&fs::read_to_string(&page)?, &tables)?)?;
        fs::copy(out.join(PLOT_FILE), docs.join(PLOT_FILE))?;
    }
    Ok(())
}

fn outcome(row: &Row) -> Outcome<'_> {
    let mut outcome = Outcome {
        row,
        figure: None,
        seconds: Vec::new(),
        counts: Vec::new(),
    };
    match figure(&mut outcome) {
        Ok(figure) => outcome.figure = Some(figure),
        Err(error) => eprintln!("bench: {error:#}"),
    }
    eprintln!("bench: {}", outcome.summary()[1..4].join(": "));
    outcome
}

/// Also notes the times or counts from which the figure comes.
fn figure(outcome: &mut Outcome) -> Result<Figure> {
    match &outcome.row.measure {
        Measure::Time(sides) => {
            let samples = measure::times(sides)?;
            outcome.seconds = samples
                .iter()
                .map(|side| Figure::median(side).value)
                .collect();
            Ok(Figure::ratio(&samples[0], &samples[1]))
        }
        Measure::Instructions([first, second]) => {
            let samples = [measure::counts(first)?, measure::counts(second)?];
            outcome.counts = samples.iter().map(|side| Some(middle(side))).collect();
            let [above, below] = samples.map(|side| {
                side.iter()
                    .map(|counts| counts.process.instructions)
                    .collect::<Vec<_>>()
            });
            Ok(Figure::ratio(&above, &below))
        }
        Measure::Memory(stack) => Ok(Figure::median(&[measure::weight(stack, rows::UHD)?])),
    }
}

fn middle(samples: &[Counts]) -> Counts {
    samples[samples.len() / 2]
}

/// Counts hardly depend on the load, so every processor takes part.
fn add_counts(outcomes: &mut [Outcome]) {
    eprintln!("bench: counting under callgrind");
    let count = |side: &Side| match side.workload {
        // A compiler runs in another process, and only a part of a first frame's step is timed.
        Workload::Build { .. } | Workload::FirstFrame(_) => None,
        _ => measure::counts(side)
            .inspect_err(|error| {
                eprintln!(
                    "bench: no counts for {} on {}: {error:#}",
                    side.label, side.stack
                )
            })
            .ok()
            .map(|samples| middle(&samples)),
    };
    let waiting = Mutex::new(
        outcomes
            .iter_mut()
            .filter(|outcome| outcome.counts.is_empty()),
    );
    let next = || waiting.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(outcome) = next() {
                    outcome.counts = outcome.row.sides().iter().map(count).collect();
                }
            });
        }
    });
}
