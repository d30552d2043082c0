//! What the machine has. Each driver is asked in a process of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Serialize;

use super::nodes::{self, RenderNode};
use crate::front_end::FrontEnd;
use crate::library;
use crate::probe::{self, GlDriver, LevelZero, Loader, Platform, Question};
use crate::registry::{Entry, Registry};
use crate::routing::Routing;
use crate::session::WindowSystem;
use crate::worker::{Failure, Worker};

pub type Probed<T> = Result<T, Failure>;

#[derive(Debug, Serialize)]
pub struct Survey {
    pub version: &'static str,
    pub kernel: String,
    pub library: Result<PathBuf, String>,
    pub loader: Probed<Loader>,
    pub drivers: Vec<Driver>,
    pub drivers_set_aside: Vec<Entry>,
    pub layer_files: Vec<Entry>,
    /// In the order, and with the extensions, that a program gets.
    pub platforms: Probed<Vec<Platform>>,
    /// The library's own platform, registered or not.
    pub zeglass: Option<Platform>,
    pub level_zero: Probed<LevelZero>,
    pub render_nodes: Vec<RenderNode>,
    pub gl: Vec<Gl>,
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Serialize)]
pub struct Driver {
    #[serde(flatten)]
    pub entry: Entry,
    pub platforms: Probed<Vec<Platform>>,
}

#[derive(Debug, Serialize)]
pub struct Gl {
    pub system: WindowSystem,
    pub driver: Probed<GlDriver>,
}

/// What happened when a GL driver and an OpenCL platform were made to share.
#[derive(Debug, Serialize)]
pub struct Pair {
    pub system: WindowSystem,
    pub renderer: String,
    pub platform: String,
    #[serde(rename = "door")]
    pub front_end: FrontEnd,
    pub routes: Probed<Routes>,
}

/// `None` stands for the driver's own sharing.
#[derive(Debug, Serialize)]
pub struct Routes {
    pub buffer: Option<Routing>,
    pub texture: Option<Routing>,
}

impl Survey {
    pub fn take(root: Option<&Path>, limit: Duration) -> Self {
        let registry = root.map_or_else(Registry::in_effect, Registry::under);
        let library = library::find().map_err(|error| error.to_string());
        let mut as_programs_do = Question::Platforms.command();
        if root.is_some() {
            as_programs_do.env("OCL_ICD_VENDORS", &registry.vendors);
            as_programs_do.env("OPENCL_LAYER_PATH", &registry.layers);
        }
        let driver = |entry: Entry| Driver {
            platforms: probe::driver(&entry.library, limit),
            entry,
        };
        let gl = |system| Gl {
            system,
            driver: probe::ask(Question::Gl(system).command(), limit),
        };
        let mut survey = Self {
            version: env!("CARGO_PKG_VERSION"),
            kernel: rustix::system::uname()
                .release()
                .to_string_lossy()
                .into_owned(),
            loader: probe::loader(limit),
            drivers: registry.drivers().into_iter().map(driver).collect(),
            drivers_set_aside: registry.drivers_set_aside(),
            layer_files: registry.layers(),
            platforms: probe::ask(as_programs_do, limit),
            zeglass: (library.as_ref().ok())
                .and_then(|ours| probe::driver(ours, limit).ok()?.pop()),
            level_zero: probe::ask(Question::LevelZero.command(), limit),
            render_nodes: nodes::list(root.unwrap_or(Path::new("/"))),
            gl: WindowSystem::ALL.map(gl).into(),
            pairs: Vec::new(),
            library,
        };
        survey.pairs = survey.try_pairs(limit);
        survey
    }

    pub fn working_gl(&self) -> impl Iterator<Item = (WindowSystem, &GlDriver)> {
        self.gl
            .iter()
            .filter_map(|gl| Some((gl.system, gl.driver.as_ref().ok()?)))
    }

    /// Every platform with a device, its driver, and the front end by which it meets zeglass.
    pub fn usable_platforms(&self) -> Vec<(&Platform, &Path, FrontEnd)> {
        let ours = self.zeglass.iter().zip(&self.library);
        let ours = ours.map(|(platform, library)| (platform, library.as_path(), FrontEnd::Icd));
        let others = self.drivers.iter().flat_map(|driver| {
            let platforms = driver.platforms.iter().flatten();
            let others = platforms.filter(|platform| !platform.is_zeglass());
            others.map(|platform| (platform, driver.entry.library.as_path(), FrontEnd::Layer))
        });
        ours.chain(others)
            .filter(|(platform, ..)| !platform.devices.is_empty())
            .collect()
    }

    fn try_pairs(&self, limit: Duration) -> Vec<Pair> {
        let mut pairs = Vec::new();
        if self.library.is_err() {
            return pairs;
        }
        for (platform, driver, front_end) in self.usable_platforms() {
            for (system, gl) in self.working_gl() {
                let platform = platform.name.clone();
                let mut command = Question::Sharing(system, platform.clone()).command();
                probe::only_driver(&mut command, driver);
                let routes = try_routes(command, front_end, limit);
                pairs.push(Pair {
                    system,
                    renderer: gl.renderer.clone(),
                    platform,
                    front_end,
                    routes,
                });
            }
        }
        pairs
    }
}

fn try_routes(mut command: Command, front_end: FrontEnd, limit: Duration) -> Probed<Routes> {
    front_end
        .open(&mut command)
        .map_err(|error| Failure::Error(error.to_string()))?;
    let mut worker = Worker::start(&mut command, limit)?;
    Ok(Routes {
        buffer: worker.receive()?,
        texture: worker.receive()?,
    })
}
