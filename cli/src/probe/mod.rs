//! Single questions to drivers, each answered by a worker.

mod level_zero;
mod opencl;
mod opengl;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::level_zero::{Device as LevelZeroDevice, LevelZero};
pub use self::opencl::{DeviceKind, Loader, PLATFORM_NAME, Platform, is_zeglass_platform};
pub use self::opengl::{GlDriver, mesa_version};
use crate::session::WindowSystem;
use crate::worker::{self, Failure, JobKind, Worker};

pub const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, Deserialize)]
pub enum Question {
    Loader,
    Platforms,
    /// The platforms of the one driver that the environment names.
    Driver,
    LevelZero,
    Gl(WindowSystem),
    /// Shares a buffer and then a texture with the named platform, and reports the route of each.
    Sharing(WindowSystem, String),
}

impl Question {
    pub fn command(self) -> Command {
        worker::command(JobKind::Probe, &self)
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

/// Hides every driver but `driver`, which is the one way to be first under both loaders.
pub fn only_driver(command: &mut Command, driver: &Path) {
    // ocl-icd takes a library in the first variable. The Khronos loader finds no directory
    // there, and takes the library from the second.
    command
        .env("OCL_ICD_VENDORS", driver)
        .env("OCL_ICD_FILENAMES", driver)
        .env_remove("OCL_ICD_DEFAULT_PLATFORM");
}

fn with_only(question: Question, driver: &Path) -> Command {
    let mut command = question.command();
    only_driver(&mut command, driver);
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
            // SAFETY: whatever its initialisers do, they do to this worker alone.
            std::mem::forget(unsafe { libloading::Library::new(library) }?);
            worker::report(&opencl::platforms()?);
        }
        Question::LevelZero => worker::report(&level_zero::survey()?),
        Question::Gl(system) => worker::report(&opengl::driver(*system)?),
        Question::Sharing(system, platform) => opengl::share(*system, platform)?,
    }
    Ok(())
}
