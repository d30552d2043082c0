//! Single questions to drivers, each answered by a worker.

mod level_zero;
mod opencl;
mod opengl;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::level_zero::LevelZero;
pub use self::opencl::{DeviceKind, Loader, PLATFORM_NAME, Platform};
pub use self::opengl::{GlDriver, Shared};
use crate::front_end;
use crate::session::WindowSystem;
use crate::worker::{self, Failure, Job, Worker};

pub const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, Deserialize)]
pub enum Question {
    Loader,
    Platforms,
    /// The platforms of the one driver that the environment names.
    Driver,
    LevelZero,
    Gl(WindowSystem),
    /// Shares a buffer and then a texture with the named platform, reporting after each.
    Sharing(WindowSystem, String),
}

impl Question {
    pub fn command(self) -> Command {
        Job::Probe(self).command()
    }
}

pub fn ask<T: DeserializeOwned>(mut command: Command, limit: Duration) -> Result<T, Failure> {
    Worker::start(&mut command, limit)?.receive()
}

pub fn loader(limit: Duration) -> Result<Loader, Failure> {
    ask(with_only(Question::Loader, Path::new("/dev/null")), limit)
}

/// What one driver offers by itself.
pub fn driver(library: &Path, limit: Duration) -> Result<Vec<Platform>, Failure> {
    if library.as_os_str().is_empty() {
        return Err(Failure::Error("the file names no library".into()));
    }
    ask(with_only(Question::Driver, library), limit)
}

fn with_only(question: Question, driver: &Path) -> Command {
    let mut command = question.command();
    front_end::only_driver(&mut command, driver);
    command
        .env_remove("OPENCL_LAYERS")
        .env("OPENCL_LAYER_PATH", "/dev/null");
    command
}

/// The worker's side.
pub fn answer(question: &Question) -> Result<()> {
    match question {
        Question::Loader => worker::report(&opencl::loader()),
        Question::Platforms => worker::report(&opencl::platforms()?),
        Question::Driver => {
            // A loader passes over a driver that does not load without a word.
            let library = std::env::var_os("OCL_ICD_FILENAMES").unwrap_or_default();
            std::mem::forget(load(&library)?);
            worker::report(&opencl::platforms()?);
        }
        Question::LevelZero => worker::report(&level_zero::survey()?),
        Question::Gl(system) => worker::report(&opengl::driver(*system)?),
        Question::Sharing(system, platform) => opengl::share(*system, platform)?,
    }
    Ok(())
}

fn load(library: &OsStr) -> Result<libloading::Library> {
    // SAFETY: whatever its initialisers do, they do to this worker alone.
    Ok(unsafe { libloading::Library::new(library) }?)
}
