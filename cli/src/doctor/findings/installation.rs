//! What is missing or broken among the libraries and the files that register them.

use super::{Finding, error, quoted, warning};
use crate::doctor::survey::Survey;
use crate::library;
use crate::probe::LevelZero;
use crate::registry::Entry;
use crate::worker::Failure;

pub fn of(survey: &Survey) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(library_missing(survey));
    findings.extend(library_fails(survey));
    findings.extend(broken_drivers(survey));
    findings.extend(broken_layers(survey));
    findings.extend(no_opencl(survey));
    findings.extend(no_gl(survey));
    findings.extend(compiler_missing(survey));
    findings.extend(unusable_temporary_directory(survey));
    findings
}

fn library_missing(survey: &Survey) -> Option<Finding> {
    let why = survey.library.as_ref().err()?;
    Some(error(
        "library-missing",
        why,
        "install the .deb, unpack the whole tarball, or run scripts/install in a clone",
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

fn broken_drivers(survey: &Survey) -> impl Iterator<Item = Finding> {
    survey.drivers.iter().filter_map(|driver| {
        let (entry, file) = (&driver.entry, driver.entry.file.display());
        let fix = repair(entry, "driver", "sudo zeglass register");
        Some(match driver.platforms.as_ref().err()? {
            Failure::Error(why) => {
                let why = entry.flaw.as_ref().map_or(why.clone(), ToString::to_string);
                let cause = format!("the driver in {file} does not load: {why}");
                warning("driver-missing", cause, fix)
            }
            failure => {
                let cause = format!("the driver in {file} {failure}, as every OpenCL program will");
                error("driver-crashes", cause, fix)
            }
        })
    })
}

fn broken_layers(survey: &Survey) -> impl Iterator<Item = Finding> {
    survey.layer_files.iter().filter_map(|layer| {
        let why = match &layer.entry.flaw {
            _ if layer.library_exists => return None,
            Some(flaw) => flaw.to_string(),
            None => format!("there is no {}", layer.entry.library.display()),
        };
        let cause = format!(
            "the layer in {} does not load: {why}",
            layer.entry.file.display()
        );
        let fix = repair(&layer.entry, "layer", "sudo zeglass register --layer");
        Some(warning("layer-missing", cause, fix))
    })
}

/// The fix for the file of a driver or layer. `ours` is the command that writes zeglass's.
fn repair(entry: &Entry, kind: &str, ours: &str) -> String {
    let file = entry.file.to_string_lossy();
    match entry.flaw.as_ref().and_then(|flaw| flaw.meant.as_deref()) {
        Some(meant) => format!("echo {} | sudo tee {}", quoted(meant), quoted(&file)),
        None if library::is_zeglass(&entry.library) => ours.to_owned(),
        None => format!("install that {kind} again, or remove {file}"),
    }
}

fn no_opencl(survey: &Survey) -> Option<Finding> {
    survey.usable_platforms().is_empty().then(|| {
        let pocl = survey.distribution.install("cpu-opencl");
        error(
            "no-opencl-device",
            "neither zeglass nor any other OpenCL driver has a device",
            format!("install your GPU's OpenCL driver, or {pocl}"),
        )
    })
}

fn no_gl(survey: &Survey) -> Option<Finding> {
    survey.working_gl().next().is_none().then(|| {
        let mesa = survey.distribution.install("opengl");
        error(
            "no-gl",
            "neither EGL nor GLX gives an OpenGL context",
            format!("{mesa}, and set DISPLAY for GLX"),
        )
    })
}

fn compiler_missing(survey: &Survey) -> Option<Finding> {
    let devices = &survey.zeglass.as_ref()?.devices;
    devices.iter().any(|device| !device.compiler).then(|| {
        let ocloc = survey.distribution.install("ocloc");
        error(
            "compiler-missing",
            "zeglass cannot find ocloc, so it can build no kernel from OpenCL C",
            format!("{ocloc}, or name it in ZEGLASS_OCLOC"),
        )
    })
}

fn unusable_temporary_directory(survey: &Survey) -> Option<Finding> {
    let why = survey.temporary_directory.as_ref().err()?;
    let fix = "set TMPDIR to a directory that you may write to and that has room";
    Some(if survey.zeglass.is_some() {
        let cause = format!("{why}, so zeglass can build no kernel from OpenCL C");
        error("tmpdir-unusable", cause, fix)
    } else {
        warning(
            "tmpdir-unusable",
            format!("{why}, which a driver's compiler may need"),
            fix,
        )
    })
}
