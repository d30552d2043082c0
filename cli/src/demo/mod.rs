//! `zeglass demo`: a worker draws the frames, and this process says how they were shared.

mod galaxy;
mod window;

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use self::galaxy::Galaxy;
use self::window::Window;
use crate::front_end::Stack;
use crate::output;
use crate::routing::Routing;
use crate::session::{Description, Session, WindowSystem};
use crate::worker::{self, JobKind, Worker};

const DEFAULT_OUTPUT: &str = "demo.png";
const DEFAULT_FRAMES: u32 = 10;
/// A picture is this many seconds later for each frame, however long the frames took.
const TIME_STEP: f32 = 1.0 / 30.0;
/// Long enough for a CPU to build the kernels.
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    stack: Stack,
    /// Stop after N frames [default: when the window is closed, or 10 for a picture]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Write the last frame to this PNG and open no window [default without a display: demo.png]
    #[arg(long, short, value_name = "FILE", overrides_with = "output")]
    output: Option<PathBuf>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = parse_size)]
    size: [usize; 2],
}

fn parse_size(text: &str) -> Result<[usize; 2], &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (16..=8192).contains(side));
    let size = text
        .split_once(['x', 'X'])
        .and_then(|(w, h)| Some([side(w)?, side(h)?]));
    size.ok_or("give two numbers from 16 to 8192, as in 1280x720")
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    platform: Option<String>,
    frames: Option<u32>,
    /// Not a `PathBuf`, which JSON takes only in UTF-8.
    output: Option<std::ffi::OsString>,
    size: [usize; 2],
}

#[derive(Serialize, Deserialize)]
enum Progress {
    Started(Description),
    Shared(String, Option<Routing>),
    Frame { took: Duration, of: Option<u32> },
    Finished { wrote: Option<String> },
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let job = Job {
        platform: arguments.stack.platform.clone(),
        frames: arguments.frames,
        output: arguments.output.clone().map(PathBuf::into_os_string),
        size: arguments.size,
    };
    let mut command = worker::command(JobKind::Demo, &job);
    arguments.stack.front_end()?.open(&mut command)?;
    let mut worker = Worker::start(&mut command, TIME_LIMIT)?;
    let (mut times, mut bar) = (Vec::new(), None);
    let wrote = loop {
        match worker
            .receive()
            .context("the demo failed (try `zeglass doctor`)")?
        {
            Progress::Started(description) => {
                let mistyped = worker
                    .complaints()
                    .filter(|text| text.starts_with("ZEGLASS_"));
                mistyped.for_each(|text| output::note(format_args!("zeglass: {text}")));
                output::line(description)?;
            }
            Progress::Shared(object, routing) => {
                let route = Routing::describe(routing.as_ref());
                output::line(format_args!("route of {object}: {route}"))?;
            }
            Progress::Frame { took, of } => {
                times.push(took);
                if let Some(frames) = of {
                    bar.get_or_insert_with(|| ProgressBar::new(frames.into()))
                        .inc(1);
                }
            }
            Progress::Finished { wrote } => break wrote,
        }
    };
    bar.inspect(ProgressBar::finish_and_clear);
    times.sort();
    if let Some(median) = times.get(times.len() / 2) {
        let ([width, height], frames) = (arguments.size, times.len());
        let milliseconds = median.as_secs_f64() * 1e3;
        output::line(format_args!(
            "frame time: {milliseconds:.1} ms at {width}x{height}, median of {frames}"
        ))?;
    }
    if let Some(file) = wrote {
        output::line(format_args!("wrote {file}"))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The worker's side.
pub fn work(job: &Job) -> Result<()> {
    let session = Session::open(None, job.platform.as_deref())?;
    worker::report(&Progress::Started(session.description.clone()));
    let has_display = session.description.system == WindowSystem::Glx;
    let window = (has_display && job.output.is_none()).then(|| Window::open(&session.gl, job.size));
    let window = window.transpose()?;
    let galaxy = Galaxy::new(&session.cl, job.size, |object, shared| {
        worker::report(&Progress::Shared(object.to_owned(), Routing::of(shared)));
    })?;
    let wrote = if let Some(window) = window {
        show(&galaxy, window, job.frames)?;
        None
    } else {
        let file = job
            .output
            .as_deref()
            .map_or(Path::new(DEFAULT_OUTPUT), Path::new);
        let frames = job.frames.unwrap_or(DEFAULT_FRAMES);
        (0..frames).try_for_each(|frame| draw(&galaxy, frame as f32 * TIME_STEP, Some(frames)))?;
        write_png(file, job.size, &galaxy.pixels())
            .with_context(|| format!("cannot write {}", file.display()))?;
        Some(file.display().to_string())
    };
    worker::report(&Progress::Finished { wrote });
    Ok(())
}

fn draw(galaxy: &Galaxy, time: f32, of: Option<u32>) -> Result<()> {
    let start = Instant::now();
    galaxy.draw(time)?;
    worker::report(&Progress::Frame {
        took: start.elapsed(),
        of,
    });
    Ok(())
}

fn show(galaxy: &Galaxy, mut window: Window, frames: Option<u32>) -> Result<()> {
    let start = Instant::now();
    for _ in 0..frames.unwrap_or(u32::MAX) {
        draw(galaxy, start.elapsed().as_secs_f32(), frames)?;
        if !window.stays_open() {
            break;
        }
        window.present(galaxy.picture());
    }
    Ok(())
}

/// `pixels` are as GL gives them: bottom row first.
fn write_png(file: &Path, [width, height]: [usize; 2], pixels: &[[u8; 4]]) -> Result<()> {
    let rows = pixels.chunks(width).rev();
    let bytes: Vec<u8> = rows
        .flatten()
        .flat_map(|&[red, green, blue, _]| [red, green, blue])
        .collect();
    let mut encoder = png::Encoder::new(
        BufWriter::new(File::create(file)?),
        width as u32,
        height as u32,
    );
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}
