//! The ways into zeglass, as changes to a program's environment.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::{library, probe};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FrontEnd {
    /// zeglass is the program's only OpenCL driver.
    Icd,
    /// zeglass adds the sharing that the installed drivers lack.
    Layer,
    /// As `Layer`, but with none of their own sharing.
    ForcedLayer,
    /// OpenCL as the system has it, with or without zeglass.
    System,
}

#[derive(Debug, clap::Args)]
pub struct Choice {
    /// Use zeglass as the OpenCL driver [default where there is a Level Zero device]
    #[arg(long, group = "front_end")]
    icd: bool,
    /// Use zeglass as a layer over the installed drivers, in place of any sharing of their own
    #[arg(long, group = "front_end")]
    layer: bool,
    /// Use zeglass as a layer over the installed drivers, which keep their own sharing
    #[arg(long, group = "front_end")]
    keep_drivers: bool,
}

impl Choice {
    pub fn front_end(&self) -> Result<FrontEnd> {
        if self.layer {
            return Ok(FrontEnd::ForcedLayer);
        }
        if self.keep_drivers {
            return Ok(FrontEnd::Layer);
        }
        let zeglass = probe::driver(&library::find()?, probe::TIME_LIMIT);
        if zeglass.is_ok_and(|platforms| !platforms.is_empty()) {
            return Ok(FrontEnd::Icd);
        }
        anyhow::ensure!(
            !self.icd,
            "zeglass finds no Level Zero device: `zeglass doctor` says why, \
             and --layer works without one"
        );
        Ok(FrontEnd::Layer)
    }
}

/// Which OpenCL the command's own GL work runs on.
#[derive(Debug, clap::Args)]
pub struct Stack {
    #[command(flatten)]
    choice: Choice,
    /// Add nothing: use the drivers and layers that the system has registered
    #[arg(long, group = "front_end")]
    system: bool,
    /// The first platform whose name contains TEXT [default: the first with sharing]
    #[arg(long, value_name = "TEXT")]
    pub platform: Option<String>,
}

impl Stack {
    pub fn front_end(&self) -> Result<FrontEnd> {
        // The ICD hides every other platform, so naming one asks for the layer.
        let names_another = (self.platform.as_deref())
            .is_some_and(|text| !probe::PLATFORM_NAME.contains(&text.to_lowercase()));
        if self.system {
            Ok(FrontEnd::System)
        } else if names_another && !self.choice.icd && !self.choice.layer {
            Ok(FrontEnd::Layer)
        } else {
            self.choice.front_end()
        }
    }
}

impl FrontEnd {
    /// Makes `command` meet OpenCL through this front end.
    pub fn open(self, command: &mut Command) -> Result<()> {
        match self {
            Self::System => {}
            Self::Icd => probe::only_driver(command, &library::find()?),
            Self::Layer | Self::ForcedLayer => {
                let present = std::env::var_os("OPENCL_LAYERS").unwrap_or_default();
                command.env("OPENCL_LAYERS", layers(&present, &library::find()?)?);
            }
        }
        if self == Self::ForcedLayer {
            command.env("ZEGLASS_NATIVE", "never");
        }
        Ok(())
    }

    pub const fn description(self) -> &'static str {
        match self {
            Self::Icd => "zeglass as the driver",
            Self::Layer | Self::ForcedLayer => "zeglass as a layer",
            Self::System => "as the system has it",
        }
    }
}

/// The user's layers with ours nearest to the drivers, so that theirs see the program's own calls.
fn layers(present: &OsStr, ours: &Path) -> Result<OsString> {
    let theirs = std::env::split_paths(present)
        .filter(|layer| !layer.as_os_str().is_empty() && !library::is_zeglass(layer));
    std::env::join_paths([ours.to_owned()].into_iter().chain(theirs)).with_context(|| {
        format!(
            "loaders cannot take a layer with a colon in its path: {}",
            ours.display()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_layers_are_kept_and_zeglass_is_loaded_once() {
        let joined = |present: &str| layers(present.as_ref(), "/new/libzeglass.so".as_ref());
        assert_eq!(joined("").unwrap(), "/new/libzeglass.so");
        assert_eq!(
            joined("a.so:/old/libzeglass.so::b.so").unwrap(),
            "/new/libzeglass.so:a.so:b.so"
        );
        assert!(layers("".as_ref(), "/a:b/libzeglass.so".as_ref()).is_err());
    }
}
