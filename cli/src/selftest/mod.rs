//! `zeglass selftest`: every check on every route, each route in a worker of its own.

mod anonymous;
mod checks;
mod report;
mod route;
mod summary;
mod timing;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressStyle};

use self::checks::{Answer, Check, Verdict};
pub use self::checks::{Job, work};
use self::report::ReportFile;
use self::route::{Route, routes_to_test};
use self::summary::{Line, Summary};
use crate::front_end::{FrontEnd, Stack};
use crate::output;
use crate::routing::Routing;
use crate::session::{Description, WindowSystem};
use crate::worker::{self, JobKind, Worker};

/// For one check; the first builds the kernels, perhaps on a CPU.
const TIME_LIMIT: Duration = Duration::from_secs(300);
/// A target on which the driver has died this often is given up.
const MOST_CRASHES: usize = 2;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    stack: Stack,
    /// The window system [default: GLX where there is a display, else EGL]
    #[arg(long, ignore_case = true)]
    gl: Option<WindowSystem>,
    /// Test only these routes [default: the one in ZEGLASS_ROUTE, else all]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    route: Vec<Route>,
    /// Run only the checks whose target or format contains TEXT
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// The length of the test for stale caches, and the most frames that are timed
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Print every result as JSON
    #[arg(long)]
    json: bool,
    /// Also write the results and the doctor's to FILE, without user or host names
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let checks = checks::matching(arguments.only.as_deref());
    if checks.is_empty() {
        bail!("no check has such a target or format; try 2D, RGBA8, buffer, frames or timing");
    }
    let routes = routes_to_test(&arguments.route)?;
    let report = arguments
        .report
        .as_deref()
        .map(ReportFile::create)
        .transpose()?;
    let summary = test(arguments, checks, routes);
    if let Some(report) = report {
        report.write(&summary)?;
    }
    let summary = summary?;
    if arguments.json {
        output::json(&summary)?;
    } else {
        output::line(summary.render())?;
    }
    Ok(summary.status())
}

fn test(arguments: &Arguments, checks: Vec<Check>, routes: Vec<Route>) -> Result<Summary> {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {pos}/{len}")?;
    let bar = ProgressBar::new((checks.len() * routes.len()) as u64).with_style(style);
    let mut run = Run {
        arguments,
        front_end: arguments.stack.front_end()?,
        checks,
        bar,
        lines: Vec::new(),
    };

    let mut described = None;
    for route in routes {
        let tester = run
            .pass(route)
            .context("nothing can be tested (try `zeglass doctor`)")?;
        described = Some(tester.description);
        if !tester.by_zeglass {
            break;
        }
    }
    run.bar.finish_and_clear();

    let description = described.context("no route was asked for")?;
    Ok(Summary::new(run.front_end, description, run.lines))
}

struct Run<'a> {
    arguments: &'a Arguments,
    front_end: FrontEnd,
    checks: Vec<Check>,
    bar: ProgressBar,
    lines: Vec<Line>,
}

/// A worker that is ready to run checks.
struct Tester {
    worker: Worker,
    description: Description,
    /// False where the driver shares by itself, and so has no routes to force.
    by_zeglass: bool,
}

impl Run<'_> {
    /// Runs all checks on one route. After a crash, a new worker goes on from the next check.
    fn pass(&mut self, route: Route) -> Result<Tester> {
        self.bar.set_message(route.name());
        let mut tester = self.start(route, 0)?;
        let (mut alive, mut crashed_targets) = (true, Vec::new());
        for (index, check) in self.checks.iter().enumerate() {
            let (target, format) = check.names();
            let crashes = crashed_targets
                .iter()
                .filter(|crashed| **crashed == target)
                .count();
            let answer = if crashes >= MOST_CRASHES {
                Err(anyhow!("not run, after {crashes} crashes on this target"))
            } else if alive {
                tester.answer()
            } else {
                self.start(route, index).and_then(|next| {
                    tester = next;
                    tester.answer()
                })
            };
            alive = answer.is_ok();
            let mut line = Line {
                target,
                format,
                size: check.image_size(),
                route,
                verdict: Verdict::Failed,
                taken: None,
                detail: None,
                timing: None,
            };
            match answer {
                Ok((answer, taken)) => {
                    line.verdict = answer.verdict(route != Route::Auto, tester.by_zeglass);
                    line.taken = taken;
                    line.detail = answer.detail().map(|detail| tester.worker.explain(detail));
                    line.timing = answer.timing();
                }
                Err(failure) => {
                    crashed_targets.extend((crashes < MOST_CRASHES).then_some(target));
                    line.detail = Some(failure.to_string());
                }
            }
            self.lines.push(line);
            self.bar.inc(1);
        }
        Ok(tester)
    }

    fn start(&self, route: Route, first: usize) -> Result<Tester> {
        let Arguments {
            stack,
            gl,
            only,
            frames,
            ..
        } = self.arguments;
        let platform = stack.platform.clone();
        let job = Job {
            system: *gl,
            platform,
            only: only.clone(),
            frames: *frames,
            first,
        };
        let mut command = worker::command(JobKind::Selftest, &job);
        self.front_end
            .open(command.env("ZEGLASS_ROUTE", route.name()))?;
        let mut worker = Worker::start(&mut command, TIME_LIMIT)?;
        let description = worker.receive()?;
        let routing: Option<Routing> = worker.receive()?;
        // zeglass refuses an object whose forced route is impossible, and says so.
        let by_zeglass = routing.is_some() || worker.complaints().next().is_some();
        Ok(Tester {
            worker,
            description,
            by_zeglass,
        })
    }
}

impl Tester {
    fn answer(&mut self) -> Result<(Answer, Option<Routing>)> {
        Ok(self.worker.receive()?)
    }
}
