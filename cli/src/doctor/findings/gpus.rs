//! GPUs that cannot be opened, or that lack a driver.

use super::{Finding, error, warning};
use crate::doctor::gpus::{IntelRuntime, RenderNode};
use crate::doctor::survey::Survey;
use crate::probe::{DeviceKind, LevelZero, LevelZeroDevice};

const INTEL: u32 = 0x8086;
const AMD: u32 = 0x1002;
const NVIDIA: u32 = 0x10de;

pub fn of(survey: &Survey) -> Vec<Finding> {
    let mut findings = Vec::from_iter(closed_render_nodes(survey));
    findings.extend(no_kernel_driver(survey));
    findings.extend(level_zero_fails(survey));
    for node in survey.render_nodes.iter().filter(|node| node.accessible) {
        findings.extend(if node.is_intel() {
            intel_gpu_without_driver(survey, node)
        } else {
            other_gpu_without_driver(survey, node)
        });
    }
    findings.extend(old_runtime(survey));
    findings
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

fn no_kernel_driver(survey: &Survey) -> impl Iterator<Item = Finding> {
    survey.unbound_gpus.iter().map(|gpu| {
        warning(
            "no-kernel-driver",
            format!(
                "no kernel driver has the Intel GPU {} at {}",
                gpu.pci_id, gpu.pci_address
            ),
            "`sudo dmesg | grep -wE 'i915|xe'` may say why; a new GPU needs a new kernel",
        )
    })
}

fn level_zero_fails(survey: &Survey) -> Option<Finding> {
    let failure = survey.level_zero.as_ref().err()?;
    let fix = survey.distribution.install("intel-level-zero");
    Some(error(
        "level-zero-fails",
        format!("Level Zero: {failure}"),
        format!("re{fix}"),
    ))
}

fn intel_gpu_without_driver(survey: &Survey, node: &RenderNode) -> Option<Finding> {
    let install = |need| survey.distribution.install(need);
    let gpu = describe(node, "Intel");
    let runtime = node
        .pci_id
        .as_deref()
        .map_or(IntelRuntime::Current, IntelRuntime::of);
    if survey
        .level_zero_devices()
        .iter()
        .any(|device| may_be(device, node))
    {
        return None;
    }
    Some(match (survey.level_zero.as_ref().ok()?, runtime) {
        (_, IntelRuntime::LegacyOpenClOnly) if has_opencl(survey, INTEL) => return None,
        (_, IntelRuntime::LegacyOpenClOnly) => warning(
            "no-gpu-driver",
            format!("no OpenCL driver takes {gpu}, and Intel has no Level Zero driver for it"),
            format!(
                "{}, and use the layer over its OpenCL driver",
                install("intel-legacy")
            ),
        ),
        (LevelZero::NoLoader(why), _) => warning(
            "no-level-zero-loader",
            format!("{gpu} needs Level Zero, but {why}"),
            install("level-zero"),
        ),
        (_, IntelRuntime::Legacy) => warning(
            "legacy-runtime-needed",
            format!(
                "no Level Zero driver takes {gpu}, which is of Gen9 or Gen11: \
                 Intel's runtime dropped those after 24.35"
            ),
            install("intel-legacy"),
        ),
        (_, IntelRuntime::Current) => warning(
            "no-level-zero-driver",
            format!("no Level Zero driver takes {gpu}"),
            format!(
                "{}, in a release that is newer than the GPU",
                install("intel-level-zero")
            ),
        ),
    })
}

fn other_gpu_without_driver(survey: &Survey, node: &RenderNode) -> Option<Finding> {
    let rusticl = |driver| {
        let install = survey.distribution.install("mesa-opencl");
        format!("{install} and set RUSTICL_ENABLE={driver}")
    };
    let (vendor, name, fix) = match node.kernel_driver.as_deref()? {
        "amdgpu" => (
            AMD,
            "AMD",
            format!("{}, or install ROCm's", rusticl("radeonsi")),
        ),
        "nouveau" => (NVIDIA, "NVIDIA", rusticl("nouveau")),
        "nvidia" => (
            NVIDIA,
            "NVIDIA",
            "install the OpenCL part of NVIDIA's driver".into(),
        ),
        _ => return None,
    };
    let cause = format!("no OpenCL driver takes {}", describe(node, name));
    (!has_opencl(survey, vendor)).then(|| warning("no-gpu-driver", cause, fix))
}

fn describe(node: &RenderNode, vendor: &str) -> String {
    let id = node.pci_id.as_ref().map(|id| format!(" {id}"));
    format!(
        "the {vendor} GPU{} at {}",
        id.unwrap_or_default(),
        node.path.display()
    )
}

/// Whether nothing that is known of the two tells them apart.
fn may_be(device: &LevelZeroDevice, node: &RenderNode) -> bool {
    match (&device.pci_address, &node.pci_address) {
        (Some(one), Some(other)) => one == other,
        _ => node.pci_id.as_ref().is_none_or(|id| *id == device.pci_id),
    }
}

fn has_opencl(survey: &Survey, vendor: u32) -> bool {
    let platforms = survey.usable_platforms();
    let mut devices = platforms.iter().flat_map(|usable| &usable.platform.devices);
    devices.any(|device| device.kind == DeviceKind::Gpu && device.vendor_id == vendor)
}

/// On xe, Intel's runtime submits to a running ring, which empties no cache.
fn old_runtime(survey: &Survey) -> Option<Finding> {
    const BUILD_26_22: u32 = 38646;
    let (device, build) = survey.level_zero_devices().iter().find_map(|device| {
        let is_on_xe = survey.render_nodes.iter().any(|node| {
            node.kernel_driver.as_deref() == Some("xe") && node.pci_address == device.pci_address
        });
        let build = device.build()?;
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
