//! What the machine has. Each driver is asked in a process of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Serialize;

use super::distribution::Distribution;
use super::gpus::{self, RenderNode, UnboundGpu};
use crate::front_end::FrontEnd;
use crate::library;
use crate::probe::{self, GlDriver, LevelZero, LevelZeroDevice, Loader, Platform, Question};
use crate::registry::{Entry, Registry};
use crate::routing::Routing;
use crate::session::WindowSystem;
use crate::worker::{Failure, Worker};

pub type Probed<T> = Result<T, Failure>;

#[derive(Debug, Serialize)]
pub struct Survey {
    pub version: &'static str,
    pub kernel: String,
    pub distribution: Distribution,
    pub library: Result<PathBuf, String>,
    pub loader: Probed<Loader>,
    pub drivers: Vec<Driver>,
    pub drivers_set_aside: Vec<Entry>,
    pub layer_files: Vec<Layer>,
    /// Whether every program in this environment gets zeglass's layer.
    pub layer_loaded: bool,
    /// In the order, and with the extensions, that a program gets.
    pub platforms: Probed<Vec<Platform>>,
    /// The library's own platform, registered or not.
    pub zeglass: Option<Platform>,
    /// `None` if zeglass has no device, and so cannot take the place of other platforms.
    pub would_hide: Option<Hidden>,
    pub level_zero: Probed<LevelZero>,
    pub render_nodes: Vec<RenderNode>,
    pub unbound_gpus: Vec<UnboundGpu>,
    /// Whether this user may open the device through which llvmpipe exports.
    pub udmabuf: bool,
    /// Where the compiler keeps its files, or why it cannot.
    pub temporary_directory: Result<String, String>,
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
pub struct Layer {
    #[serde(flatten)]
    pub entry: Entry,
    pub library_exists: bool,
}

/// The platforms that programs lose by each way of putting zeglass's driver first.
#[derive(Debug, Serialize)]
pub struct Hidden {
    pub run_icd: Vec<String>,
    pub register_prefer: Vec<String>,
}

/// A platform with a device.
pub struct Usable<'a> {
    pub platform: &'a Platform,
    /// `None` if the loader has it from a place that is not known here.
    driver: Option<&'a Path>,
    front_end: FrontEnd,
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
    pub on_gpu: bool,
    pub routes: Probed<Routes>,
}

impl Pair {
    /// The objects that are copied, each with its route.
    pub fn slower_routes(&self) -> impl Iterator<Item = (&'static str, &Routing)> {
        let objects = self.routes.iter().flat_map(Routes::by_object);
        objects.filter_map(|(object, routing)| Some((object, routing.filter(|it| it.copies())?)))
    }
}

/// `None` stands for the driver's own sharing.
#[derive(Debug, Serialize)]
pub struct Routes {
    pub buffer: Option<Routing>,
    pub texture: Option<Routing>,
}

impl Routes {
    pub fn by_object(&self) -> [(&'static str, Option<&Routing>); 2] {
        [
            ("buffer", self.buffer.as_ref()),
            ("texture", self.texture.as_ref()),
        ]
    }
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
        let root = root.unwrap_or(Path::new("/"));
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
            distribution: Distribution::under(root),
            loader: probe::loader(limit),
            drivers: registry.drivers().into_iter().map(driver).collect(),
            drivers_set_aside: registry.drivers_set_aside(),
            layer_files: registry.layers().into_iter().map(layer).collect(),
            layer_loaded: false,
            platforms: probe::ask(as_programs_do, limit),
            zeglass: (library.as_ref().ok())
                .and_then(|ours| probe::driver(ours, limit).ok()?.pop()),
            level_zero: probe::ask(Question::LevelZero.command(), limit),
            would_hide: None,
            render_nodes: gpus::render_nodes(root),
            unbound_gpus: gpus::unbound(root),
            udmabuf: gpus::may_open(&root.join("dev/udmabuf")),
            temporary_directory: try_temporary_directory(),
            gl: WindowSystem::ALL.map(gl).into(),
            pairs: Vec::new(),
            library,
        };
        survey.layer_loaded = survey.loads_the_layer();
        survey.would_hide = survey.hidden_by_the_driver();
        survey.pairs = survey.try_pairs(limit);
        survey
    }

    pub fn working_gl(&self) -> impl Iterator<Item = (WindowSystem, &GlDriver)> {
        self.gl
            .iter()
            .filter_map(|gl| Some((gl.system, gl.driver.as_ref().ok()?)))
    }

    pub fn gl_of(&self, pair: &Pair) -> Option<&GlDriver> {
        let (_, gl) = self
            .working_gl()
            .find(|(system, _)| *system == pair.system)?;
        Some(gl)
    }

    pub fn level_zero_devices(&self) -> &[LevelZeroDevice] {
        match &self.level_zero {
            Ok(LevelZero::Devices(devices)) => devices,
            _ => &[],
        }
    }

    pub fn usable_platforms(&self) -> Vec<Usable<'_>> {
        let mut all = Vec::new();
        if let (Some(platform), Ok(library)) = (&self.zeglass, &self.library) {
            all.push(Usable {
                platform,
                driver: Some(library),
                front_end: FrontEnd::Icd,
            });
        }
        let layered = |platform, driver| Usable {
            platform,
            driver,
            front_end: FrontEnd::Layer,
        };
        for driver in &self.drivers {
            let library = Some(driver.entry.library.as_path());
            let others = driver
                .platforms
                .iter()
                .flatten()
                .filter(|it| !it.is_zeglass());
            all.extend(others.map(|platform| layered(platform, library)));
        }
        // Some distributions build their loader to look in other directories too.
        for platform in self.platforms.iter().flatten() {
            if !platform.is_zeglass()
                && all.iter().all(|known| known.platform.name != platform.name)
            {
                all.push(layered(platform, None));
            }
        }
        all.retain(|usable| !usable.platform.devices.is_empty());
        all
    }

    fn loads_the_layer(&self) -> bool {
        let variable = std::env::var_os("OPENCL_LAYERS").unwrap_or_default();
        let mut named = Vec::from_iter(std::env::split_paths(&variable));
        if self.loader.as_ref().is_ok_and(Loader::reads_layer_files) {
            named.extend(
                self.layer_files
                    .iter()
                    .map(|layer| layer.entry.library.clone()),
            );
        }
        named
            .iter()
            .any(|layer| library::is_zeglass(layer) && layer.is_file())
    }

    fn hidden_by_the_driver(&self) -> Option<Hidden> {
        let (ours, loader) = (self.zeglass.as_ref()?, self.loader.as_ref().ok()?);
        let name = |platform: &Platform| platform.name.clone();
        let others = self
            .usable_platforms()
            .into_iter()
            .map(|usable| usable.platform);
        // A driver is set aside with all its platforms.
        let drivers = self.drivers.iter().flat_map(|driver| &driver.platforms);
        let rivals = drivers.filter(|platforms| {
            platforms
                .iter()
                .any(|it| !it.is_zeglass() && it.may_precede(ours, loader))
        });
        Some(Hidden {
            run_icd: others.filter(|it| !it.is_zeglass()).map(name).collect(),
            register_prefer: rivals.flatten().map(name).collect(),
        })
    }

    fn try_pairs(&self, limit: Duration) -> Vec<Pair> {
        let mut pairs = Vec::new();
        if self.library.is_err() {
            return pairs;
        }
        for Usable {
            platform,
            driver,
            front_end,
        } in self.usable_platforms()
        {
            for (system, gl) in self.working_gl() {
                let mut command = Question::Sharing(system, platform.name.clone()).command();
                if let Some(driver) = driver {
                    probe::only_driver(&mut command, driver);
                }
                let routes = try_routes(command, front_end, limit);
                pairs.push(Pair {
                    system,
                    renderer: gl.renderer.clone(),
                    platform: platform.name.clone(),
                    front_end,
                    on_gpu: platform.has_gpu(),
                    routes,
                });
            }
        }
        pairs
    }
}

fn layer(entry: Entry) -> Layer {
    // A bare name is the dynamic linker's to find.
    let is_bare = entry.flaw.is_none() && entry.library.parent() == Some(Path::new(""));
    Layer {
        library_exists: is_bare || entry.library.is_file(),
        entry,
    }
}

/// Does what a build does: makes a directory there, and a file in that.
fn try_temporary_directory() -> Result<String, String> {
    let parent = std::env::temp_dir();
    let directory = parent.join(format!("zeglass-doctor.{}", std::process::id()));
    let trial = fs::create_dir(&directory).and_then(|()| {
        let written = fs::write(directory.join("file"), "text");
        written.and(fs::remove_dir_all(&directory))
    });
    let parent = parent.display();
    match trial {
        Ok(()) => Ok(parent.to_string()),
        Err(error) => Err(format!("no file can be made in {parent} (TMPDIR): {error}")),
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
