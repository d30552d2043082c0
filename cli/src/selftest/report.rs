//! `selftest --report`: the one file that tells how zeglass does on a machine.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::anonymous::Names;
use super::summary::{Line, Summary};
use super::timing::{Timed, Timing};
use crate::doctor::Diagnosis;
use crate::probe;

pub struct ReportFile {
    path: PathBuf,
    file: File,
}

#[derive(Serialize)]
struct Report<'a> {
    hardware: Option<Row<'a>>,
    doctor: &'a Diagnosis,
    selftest: Result<&'a Summary, String>,
}

/// The columns of the table of results in `docs/hardware.md`.
#[derive(Serialize)]
struct Row<'a> {
    gpu: &'a str,
    kernel_driver: String,
    mesa: Option<&'a str>,
    runtime: &'a str,
    route_of_buffer: Option<&'a str>,
    route_of_1920x1080: Option<&'a str>,
    route_of_1281x1025: Option<&'a str>,
    route_of_256x256: Option<&'a str>,
    frame_of_1920x1080: Option<Timing>,
    result: String,
}

impl ReportFile {
    /// Called before the test, so that a bad name does not waste it.
    pub fn create(path: &Path) -> Result<Self> {
        let file =
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            file,
        })
    }

    /// A test that could not start is worth a report too.
    pub fn write(mut self, summary: &Result<Summary>) -> Result<()> {
        let doctor = &Diagnosis::make(None, probe::TIME_LIMIT);
        let mut report = serde_json::to_value(Report {
            hardware: summary.as_ref().ok().map(|summary| row(summary, doctor)),
            doctor,
            selftest: summary.as_ref().map_err(|error| format!("{error:#}")),
        })?;
        Names::of_this_machine().remove_from(&mut report);
        let text = serde_json::to_string_pretty(&report)? + "\n";
        let written = self.file.write_all(text.as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn row<'a>(summary: &'a Summary, Diagnosis { survey, .. }: &'a Diagnosis) -> Row<'a> {
    let description = &summary.description;
    let mut devices = survey.level_zero_devices().iter();
    let device = devices.find(|device| device.name == description.device);
    let address = device.and_then(|device| device.pci_address.as_ref());
    // Without an address, any of the machine's GPUs may be the one.
    let nodes = survey.render_nodes.iter();
    let nodes = nodes.filter(|node| address.is_none() || node.pci_address.as_ref() == address);
    let kernel_drivers =
        BTreeSet::from_iter(nodes.filter_map(|node| node.kernel_driver.as_deref()));

    let timed = |timed: Timed| {
        summary
            .unforced()
            .find(|line| line.format == Some(timed.name()))
    };
    let texture = |size| {
        let is_it = |line: &&Line| line.size == Some(size) && line.format == Some("GL_RGBA8");
        route(summary.unforced().find(is_it))
    };
    Row {
        gpu: &description.device,
        kernel_driver: Vec::from_iter(kernel_drivers).join(" or "),
        mesa: probe::mesa_version(&description.gl_version),
        runtime: match device {
            Some(device) if probe::is_zeglass_platform(&description.platform) => {
                &device.driver_version
            }
            _ => &description.driver_version,
        },
        route_of_buffer: route(timed(Timed::Buffer)),
        route_of_1920x1080: route(timed(Timed::Texture)),
        route_of_1281x1025: texture([1281, 1025, 1]),
        route_of_256x256: texture([256, 256, 1]),
        frame_of_1920x1080: timed(Timed::Texture).and_then(|line| line.timing),
        result: summary.last_line(),
    }
}

fn route(line: Option<&Line>) -> Option<&str> {
    Some(&line?.taken.as_ref()?.route)
}
