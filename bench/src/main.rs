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
    add_counts(&mut outcomes, !options.no_counts);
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
    let figure = match &row.measure {
        Measure::Time(sides) => measure::times(sides).map(|samples| {
            let median = |side: &Vec<f64>| Figure::median(side).value;
            outcome.seconds = samples.iter().map(median).collect();
            Figure::ratio(&samples[0], &samples[1])
        }),
        Measure::Amount(stack, amount) => {
            measure::amount(stack, *amount).map(|value| Figure::median(&[value]))
        }
        // That comes with the counts.
        Measure::Instructions(_) => return outcome,
    };
    match figure {
        Ok(figure) => outcome.figure = Some(figure),
        Err(error) => eprintln!("bench: {error:#}"),
    }
    eprintln!("bench: {}", outcome.summary()[1..4].join(": "));
    outcome
}

/// Counts for the rows that are measured so, and `for_details` for the others that have any.
fn add_counts(outcomes: &mut [Outcome], for_details: bool) {
    let is_counted = |row: &Row| match row.measure {
        Measure::Instructions(_) => true,
        _ => for_details && row.has_counts,
    };
    let rows = outcomes.iter().map(|outcome| outcome.row);
    let counted = count(rows.filter(|row| is_counted(row)).flat_map(Row::sides));
    let samples_of = |side: &Side| {
        let found = counted.iter().find(|(known, _)| known.is_like(side));
        found.map(|(_, samples)| samples)
    };
    for outcome in outcomes {
        let samples: Vec<_> = outcome.row.sides().iter().map(samples_of).collect();
        if let (Measure::Instructions(_), [Some(above), Some(below)]) =
            (&outcome.row.measure, &samples[..])
        {
            let [above, below] = [above, below]
                .map(|side| Vec::from_iter(side.iter().map(|counts| counts.process.instructions)));
            outcome.figure = Some(Figure::ratio(&above, &below));
        }
        let middle = |samples: Option<&Vec<Counts>>| samples.map(|all| all[all.len() / 2]);
        outcome.counts = samples.into_iter().map(middle).collect();
    }
}

/// Counts hardly depend on the load, so every processor takes part. Like sides are counted once.
fn count<'a>(sides: impl Iterator<Item = &'a Side>) -> Vec<(&'a Side, Vec<Counts>)> {
    let mut distinct: Vec<&Side> = Vec::new();
    for side in sides {
        if !distinct.iter().any(|known| known.is_like(side)) {
            distinct.push(side);
        }
    }
    eprintln!("bench: counting {} sides under callgrind", distinct.len());
    let (waiting, counted) = (Mutex::new(distinct.into_iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(side) = next() {
                    let Side { label, stack, .. } = side;
                    match measure::counts(side) {
                        Ok(samples) => counted.lock().unwrap().push((side, samples)),
                        Err(error) => {
                            eprintln!("bench: no counts for {label} on {stack}: {error:#}")
                        }
                    }
                }
            });
        }
    });
    counted.into_inner().unwrap()
}
