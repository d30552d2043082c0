//! The doctor's report, for people.

use std::fmt::Display;

use super::findings::{Finding, Severity};
use super::survey::{Hidden, Probed, Survey};
use crate::probe::{LevelZero, Platform};
use crate::routing::Routing;
use crate::table;

type Rows = Vec<Vec<String>>;

macro_rules! row {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}

pub fn render(survey: &Survey, findings: &[Finding]) -> String {
    let mut text = format!("zeglass {} on Linux {}", survey.version, survey.kernel);
    if let Some(name) = &survey.distribution.name {
        text += &format!(", {name}");
    }
    text += "\n";
    text += &section("Loader", &loader(survey));
    text += &section("Registered drivers", &drivers(survey));
    let platforms = rows(&survey.platforms, |all| platforms(all));
    text += &section("OpenCL platforms, as programs get them", &platforms);
    if let Some(hidden) = survey
        .would_hide
        .as_ref()
        .filter(|it| !it.run_icd.is_empty())
    {
        text += &section(
            "Platforms that zeglass's driver would hide",
            &would_hide(hidden),
        );
    }
    text += &section("Level Zero devices", &rows(&survey.level_zero, level_zero));
    text += &section("Render nodes", &render_nodes(survey));
    text += &section("OpenGL", &gl(survey));
    text += &section("Routes", &routes(survey));
    for finding in findings {
        let severity = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        text += &format!(
            "\n{severity} [{}]: {}\n  fix: {}",
            finding.id, finding.cause, finding.fix
        );
    }
    if findings.is_empty() {
        text += "\nNo problems found.";
    }
    text
}

fn section(title: &str, rows: &Rows) -> String {
    let text = if rows.is_empty() {
        "  none\n".to_owned()
    } else {
        table::render(rows)
    };
    format!("\n{title}\n{text}")
}

fn rows<T>(probed: &Probed<T>, list: impl Fn(&T) -> Rows) -> Rows {
    probed
        .as_ref()
        .map_or_else(|failure| vec![row![failure]], list)
}

fn either<T: Display>(probed: &Probed<T>) -> String {
    probed
        .as_ref()
        .map_or_else(ToString::to_string, ToString::to_string)
}

fn loader(survey: &Survey) -> Rows {
    let library = survey
        .library
        .as_ref()
        .map_or("missing".into(), |path| path.to_string_lossy());
    let mut rows = vec![
        row!["OpenCL", either(&survey.loader)],
        row!["zeglass", library],
    ];
    rows.extend(
        survey
            .layer_files
            .iter()
            .map(|layer| row!["layer", layer.entry.file.display()]),
    );
    rows
}

fn drivers(survey: &Survey) -> Rows {
    let registered = survey.drivers.iter().map(|driver| {
        let state = match &driver.platforms {
            Ok(all) if all.is_empty() => "no platform".to_owned(),
            Ok(all) => Vec::from_iter(all.iter().map(|one| one.name.as_str())).join(", "),
            Err(failure) => {
                (driver.entry.flaw.as_ref()).map_or(failure.to_string(), ToString::to_string)
            }
        };
        row![driver.entry.file.display(), state]
    });
    let set_aside = survey.drivers_set_aside.iter();
    let set_aside = set_aside.map(|driver| row![driver.file.display(), "hidden by --prefer"]);
    registered.chain(set_aside).collect()
}

fn platforms(platforms: &[Platform]) -> Rows {
    let mut rows = Rows::new();
    for (index, platform) in platforms.iter().enumerate() {
        let sharing = if platform.sharing {
            "GL sharing"
        } else {
            "no GL sharing"
        };
        rows.push(row![index, format!("{}: {sharing}", platform.name)]);
        let devices = platform.devices.iter();
        rows.extend(devices.map(|device| row!["", format!("  {}", device.name)]));
    }
    rows
}

fn would_hide(hidden: &Hidden) -> Rows {
    let names = |names: &[String]| {
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        }
    };
    vec![
        row!["zeglass run [--icd]", names(&hidden.run_icd)],
        row!["zeglass register --prefer", names(&hidden.register_prefer)],
    ]
}

fn level_zero(level_zero: &LevelZero) -> Rows {
    match level_zero {
        LevelZero::NoLoader(why) => vec![row![why]],
        LevelZero::Devices(devices) => Vec::from_iter(devices.iter().map(|device| {
            let address = device.pci_address.as_deref().unwrap_or("");
            row![
                device.name,
                device.pci_id,
                address,
                format!("driver {}", device.driver_version)
            ]
        })),
    }
}

fn render_nodes(survey: &Survey) -> Rows {
    Vec::from_iter(survey.render_nodes.iter().map(|node| {
        row![
            node.path.display(),
            node.kernel_driver.as_deref().unwrap_or(""),
            node.pci_id.as_deref().unwrap_or(""),
            node.pci_address.as_deref().unwrap_or(""),
            format!("group {}, mode {}", node.group, node.mode),
            if node.accessible {
                "open to you"
            } else {
                "closed to you"
            }
        ]
    }))
}

fn gl(survey: &Survey) -> Rows {
    survey
        .gl
        .iter()
        .map(|gl| row![gl.system, either(&gl.driver)])
        .collect()
}

fn routes(survey: &Survey) -> Rows {
    let mut all = Rows::new();
    for pair in &survey.pairs {
        all.push(row![format!(
            "{} with {}, {}",
            pair.system,
            pair.platform,
            pair.front_end.description()
        )]);
        all.extend(rows(&pair.routes, |routes| {
            let objects = routes.by_object();
            objects
                .map(|(object, routing)| row![format!("  {object}"), Routing::describe(routing)])
                .into()
        }));
    }
    all
}
