//! Pairs of GL and OpenCL that cannot share, or that copy, and what would change that.

use super::{Finding, error, warning};
use crate::doctor::gpus::IntelRuntime;
use crate::doctor::survey::{Pair, Survey};
use crate::front_end::FrontEnd;
use crate::probe::GlDriver;

pub fn of(survey: &Survey) -> Vec<Finding> {
    let mut findings = Vec::from_iter(failed_pairs(survey));
    findings.extend(old_mesa(survey));
    findings.extend(two_gpus(survey));
    for finding in survey
        .pairs
        .iter()
        .filter_map(|pair| slower_route(survey, pair))
    {
        // EGL and GLX mostly agree.
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings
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
             ZEGLASS_NATIVE=never, and report it with `zeglass selftest --report FILE`",
        ))
    })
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
        survey.distribution.install("recent-mesa"),
    ))
}

fn two_gpus(survey: &Survey) -> Option<Finding> {
    let device = &survey.zeglass.as_ref()?.devices.first()?.name;
    let pair = survey
        .pairs
        .iter()
        .find(|pair| is_icd_on_another_gpu(survey, pair))?;
    Some(warning(
        "two-gpus",
        format!(
            "GL runs on {} and OpenCL on {device}, so every frame is copied",
            pair.renderer
        ),
        "move GL to the Level Zero GPU with DRI_PRIME, or use the GL GPU's own OpenCL driver \
         with `zeglass run --keep-drivers`",
    ))
}

fn is_icd_on_another_gpu(survey: &Survey, pair: &Pair) -> bool {
    // A GL that is not Mesa's cannot say which GPU it drives, but it is not Intel's.
    let is_foreign = survey
        .gl_of(pair)
        .is_some_and(|gl| gl.mesa_version().is_none());
    pair.front_end == FrontEnd::Icd && (is_foreign || has_reason(pair, "another GPU"))
}

fn has_reason(pair: &Pair, words: &str) -> bool {
    pair.slower_routes()
        .any(|(_, routing)| routing.reason.contains(words))
}

/// For a pair whose routes neither of the two findings above explains.
fn slower_route(survey: &Survey, pair: &Pair) -> Option<Finding> {
    let gl = survey.gl_of(pair)?;
    let is_old_mesa = !gl.interop && gl.mesa_version().is_some();
    // Nobody who has a GPU's platform needs advice on the CPU's.
    let is_spare = !pair.on_gpu && survey.pairs.iter().any(|other| other.on_gpu);
    if is_old_mesa || is_spare || is_icd_on_another_gpu(survey, pair) {
        return None;
    }
    let slower = pair.slower_routes();
    let slower =
        Vec::from_iter(slower.map(|(object, routing)| format!("a {object} takes {routing}")));
    let cause = format!(
        "between {} and {}, {}",
        pair.renderer,
        pair.platform,
        slower.join(", and ")
    );
    (!slower.is_empty()).then(|| warning("slower-route", cause, way_to_zero_copy(survey, pair, gl)))
}

fn way_to_zero_copy(survey: &Survey, pair: &Pair, gl: &GlDriver) -> String {
    let upgrades = intel_upgrades(survey, pair, gl);
    let fix = if has_reason(pair, "ZEGLASS_ROUTE") {
        "unset ZEGLASS_ROUTE"
    } else if !pair.on_gpu && !gl.is_llvmpipe() {
        "use the GPU's own OpenCL driver, since a CPU device cannot use a GPU's memory"
    } else if has_reason(pair, "another GPU") {
        "use the platform of the GPU that GL runs on, or move GL to this one with DRI_PRIME"
    } else if !upgrades.is_empty() {
        return format!("install {}", upgrades.join(" and "));
    } else if has_reason(pair, "canary") {
        "none is known: the device did not see GL's memory as GL does. Please send the file that \
         `zeglass selftest --report FILE` writes"
    } else if pair.on_gpu && gl.is_llvmpipe() {
        let mesa = survey.distribution.install("opengl");
        return format!("GL runs on the CPU: unset LIBGL_ALWAYS_SOFTWARE, or {mesa} for this GPU");
    } else if gl.is_llvmpipe() && !survey.udmabuf {
        "llvmpipe exports through /dev/udmabuf: run a kernel that has it, and get access to it"
    } else if has_reason(pair, "imports no DMA-BUF") {
        "use an OpenCL driver that imports DMA-BUFs or has sharing of its own"
    } else if !gl.is_llvmpipe() && !gl.is_intel() {
        "zeglass does not ask this GL driver to export them: use the GPU vendor's OpenCL driver \
         with `zeglass run --keep-drivers`, where it shares by itself"
    } else {
        "none is known. Please send the file that `zeglass selftest --report FILE` writes"
    };
    fix.into()
}

/// What is older than the versions with which an Intel GPU shares every plain image in place.
fn intel_upgrades(survey: &Survey, pair: &Pair, gl: &GlDriver) -> Vec<&'static str> {
    const BUILD_26_27: u32 = 39122;
    let mut upgrades = Vec::new();
    if !gl.is_intel() {
        return upgrades;
    }
    if gl.is_mesa_before([26, 1]) {
        upgrades.push("Mesa 26.1 or later");
    }
    let has_old_runtime = survey.level_zero_devices().iter().any(|device| {
        IntelRuntime::of(&device.pci_id) == IntelRuntime::Current
            && device.build().is_some_and(|build| build < BUILD_26_27)
    });
    if pair.front_end == FrontEnd::Icd && has_old_runtime {
        upgrades.push("Intel's compute runtime 26.27 or later");
    }
    upgrades
}
