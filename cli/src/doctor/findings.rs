//! From a survey to problems, each with its cause and its fix. Nothing here touches the machine.

use serde::Serialize;

use super::survey::Survey;
use crate::front_end::FrontEnd;
use crate::library;
use crate::probe::{LevelZero, Platform};
use crate::worker::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Something cannot share at all.
    Error,
    /// Sharing works, but more slowly or only under `zeglass run`.
    Warning,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub id: &'static str,
    pub severity: Severity,
    pub cause: String,
    pub fix: String,
}

fn error(id: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding {
        id,
        severity: Severity::Error,
        cause: cause.into(),
        fix: fix.into(),
    }
}

fn warning(id: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding {
        severity: Severity::Warning,
        ..error(id, cause, fix)
    }
}

/// Errors first.
pub fn of(survey: &Survey) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(library_missing(survey));
    findings.extend(library_fails(survey));
    findings.extend(closed_render_nodes(survey));
    findings.extend(broken_drivers(survey));
    findings.extend(level_zero_trouble(survey));
    findings.extend(no_opencl(survey));
    findings.extend(no_gl(survey));
    findings.extend(compiler_missing(survey));
    findings.extend(failed_pairs(survey));
    findings.extend(out_of_reach(survey));
    findings.extend(old_mesa(survey));
    findings.extend(old_runtime(survey));
    findings.extend(two_gpus(survey));
    findings.sort_by_key(|finding| finding.severity);
    findings
}

fn library_missing(survey: &Survey) -> Option<Finding> {
    let why = survey.library.as_ref().err()?;
    Some(error(
        "library-missing",
        why,
        "install the .deb, or run scripts/install in a clone",
    ))
}

fn library_fails(survey: &Survey) -> Option<Finding> {
    let (Ok(library), Ok(LevelZero::Devices(devices)), None) =
        (&survey.library, &survey.level_zero, &survey.zeglass)
    else {
        return None;
    };
    Some(error(
        "library-fails",
        format!(
            "Level Zero has {}, but {} gives no platform",
            devices.first()?.name,
            library.display()
        ),
        format!(
            "ZEGLASS_LOG=info OCL_ICD_VENDORS={} clinfo says why; if not, install zeglass again",
            library.display()
        ),
    ))
}

fn closed_render_nodes(survey: &Survey) -> impl Iterator<Item = Finding> {
    survey
        .render_nodes
        .iter()
        .filter(|node| !node.accessible)
        .map(|node| {
            let (path, group) = (node.path.display(), &node.group);
            let group_may_open = matches!(node.mode.as_bytes(), [_, b'6' | b'7', _]);
            let fix = if group_may_open && group != "root" {
                format!("sudo usermod -aG {group} $USER, then log in again")
            } else {
                format!(
                    "sudo chgrp render {path} && sudo chmod 660 {path}, and join the render group"
                )
            };
            let cause = format!(
                "you may not open {path} (group {group}, mode {})",
                node.mode
            );
            error("no-render-group", cause, fix)
        })
}

fn broken_drivers(survey: &Survey) -> impl Iterator<Item = Finding> {
    survey.drivers.iter().filter_map(|driver| {
        let file = driver.entry.file.display();
        let fix = if library::is_zeglass(&driver.entry.library) {
            "sudo zeglass register".to_owned()
        } else {
            format!("install that driver again, or remove {file}")
        };
        Some(match driver.platforms.as_ref().err()? {
            Failure::Error(why) => warning(
                "driver-missing",
                format!("the driver in {file} does not load: {why}"),
                fix,
            ),
            failure => {
                let cause = format!("the driver in {file} {failure}, as every OpenCL program will");
                error("driver-crashes", cause, fix)
            }
        })
    })
}

/// Level Zero is missed only where there is a GPU for it.
fn level_zero_trouble(survey: &Survey) -> Option<Finding> {
    let fix =
        "install Intel's Level Zero driver: libze-intel-gpu1, or intel-opencl-icd on Debian 12";
    let mut intel = survey
        .render_nodes
        .iter()
        .filter(|node| node.is_intel() && node.accessible);
    match &survey.level_zero {
        Err(failure) => Some(error(
            "level-zero-fails",
            format!("Level Zero: {failure}"),
            fix,
        )),
        Ok(LevelZero::NoLoader(why)) => intel.next().map(|node| {
            let cause = format!("{} is an Intel GPU, but {why}", node.path.display());
            warning("no-level-zero-loader", cause, "sudo apt install libze1")
        }),
        Ok(LevelZero::Devices(devices)) => {
            intel.next().filter(|_| devices.is_empty()).map(|node| {
                let node = node.path.display();
                let cause = format!("no Level Zero driver takes the Intel GPU at {node}");
                warning("no-level-zero-driver", cause, fix)
            })
        }
    }
}

fn no_opencl(survey: &Survey) -> Option<Finding> {
    survey.usable_platforms().is_empty().then(|| {
        error(
            "no-opencl-device",
            "neither zeglass nor any other OpenCL driver has a device",
            "install your GPU's OpenCL driver, or pocl-opencl-icd to use the CPU",
        )
    })
}

fn no_gl(survey: &Survey) -> Option<Finding> {
    survey.working_gl().next().is_none().then(|| {
        error(
            "no-gl",
            "neither EGL nor GLX gives an OpenGL context",
            "sudo apt install libegl1 libgl1 libgl1-mesa-dri, and set DISPLAY for GLX",
        )
    })
}

fn compiler_missing(survey: &Survey) -> Option<Finding> {
    let devices = &survey.zeglass.as_ref()?.devices;
    devices.iter().any(|device| !device.compiler).then(|| {
        error(
            "compiler-missing",
            "zeglass cannot find ocloc, so it can build no kernel from OpenCL C",
            "install intel-ocloc (intel-opencl-icd on Debian 12), or name it in ZEGLASS_OCLOC",
        )
    })
}

fn failed_pairs(survey: &Survey) -> impl Iterator<Item = Finding> {
    survey.pairs.iter().filter_map(|pair| {
        let failure = pair.routes.as_ref().err()?;
        Some(error(
            "sharing-fails",
            format!(
                "{} cannot share with {}: {failure}",
                pair.platform, pair.system
            ),
            "unset ZEGLASS_ROUTE if it is set; else try ZEGLASS_ROUTE=copy and \
             ZEGLASS_NATIVE=never, and report it with `zeglass doctor --json`",
        ))
    })
}

/// zeglass works, but a program that takes platform 0 does not get it.
fn out_of_reach(survey: &Survey) -> Option<Finding> {
    let (platforms, library) = (
        survey.platforms.as_ref().ok()?,
        survey.library.as_ref().ok()?,
    );
    let or_run = |fix: &str| format!("{fix}; or start the program with `zeglass run`");
    match (
        platforms.iter().position(Platform::is_zeglass),
        platforms.first(),
    ) {
        (Some(0), _) => None,
        (Some(_), Some(first)) => Some(warning(
            "not-first",
            format!(
                "{} is listed before zeglass, and most programs take the first",
                first.name
            ),
            or_run("sudo zeglass register --prefer"),
        )),
        _ if survey.zeglass.is_some() => Some(warning(
            "not-registered",
            "zeglass has a device, but the OpenCL loader does not list it",
            or_run("sudo zeglass register"),
        )),
        (_, Some(first)) if !first.sharing => Some(warning(
            "layer-not-loaded",
            format!(
                "{} has no GL sharing, and programs do not load the layer",
                first.name
            ),
            or_run(&match &survey.loader {
                Ok(loader) if loader.reads_layer_files() => "sudo zeglass register --layer".into(),
                _ => format!("set OPENCL_LAYERS={}", library.display()),
            }),
        )),
        _ => None,
    }
}

fn old_mesa(survey: &Survey) -> Option<Finding> {
    let old: Vec<_> = survey.working_gl().filter(|(_, gl)| !gl.interop).collect();
    let version = old.iter().find_map(|(_, gl)| gl.mesa_version())?;
    let systems: Vec<_> = old.iter().map(|(system, _)| system.to_string()).collect();
    Some(warning(
        "mesa-too-old",
        format!(
            "Mesa {version} cannot export under {}, so every frame is copied",
            systems.join(" or ")
        ),
        "install Mesa 25 or later; Debian 12 has it in bookworm-backports",
    ))
}

/// On xe, Intel's runtime submits to a running ring, which empties no cache.
fn old_runtime(survey: &Survey) -> Option<Finding> {
    const BUILD_26_22: u32 = 38646;
    let Ok(LevelZero::Devices(devices)) = &survey.level_zero else {
        return None;
    };
    let (device, build) = devices.iter().find_map(|device| {
        let is_on_xe = survey.render_nodes.iter().any(|node| {
            node.kernel_driver.as_deref() == Some("xe") && node.pci_address == device.pci_address
        });
        let build: u32 = device.driver_version.rsplit('.').next()?.parse().ok()?;
        (is_on_xe && build < BUILD_26_22).then_some((&device.name, build))
    })?;
    Some(warning(
        "runtime-too-old",
        format!(
            "on {device}, build {build} of Intel's runtime leaves stale texels in the sampler's \
             cache, so zeglass does extra work before each kernel that takes an image"
        ),
        "install Intel's compute runtime 26.22 or later; until then, check the results with \
         `zeglass selftest --only ping-pong`",
    ))
}

fn two_gpus(survey: &Survey) -> Option<Finding> {
    let device = &survey.zeglass.as_ref()?.devices.first()?.name;
    let mut ours = survey
        .pairs
        .iter()
        .filter(|pair| pair.front_end == FrontEnd::Icd);
    let apart = ours.find(|pair| {
        let routing = pair
            .routes
            .as_ref()
            .ok()
            .and_then(|routes| routes.buffer.as_ref());
        routing.is_some_and(|routing| routing.reason.contains("another GPU"))
    });
    // A GL that is not Mesa's cannot say which GPU it drives, but it is not Intel's.
    let foreign = || {
        survey
            .working_gl()
            .find(|(_, gl)| gl.mesa_version().is_none())
    };
    let renderer = apart
        .map(|pair| &pair.renderer)
        .or_else(|| Some(&foreign()?.1.renderer))?;
    Some(warning(
        "two-gpus",
        format!("GL runs on {renderer} and OpenCL on {device}, so every frame is copied"),
        "move GL to the Level Zero GPU with DRI_PRIME, or use the GL GPU's own OpenCL driver \
         with `zeglass run --layer`",
    ))
}
