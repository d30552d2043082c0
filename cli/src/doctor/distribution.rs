//! The machine's distribution, and what zeglass needs in its packages.

use std::fs;
use std::path::Path;

use serde::Serialize;

/// Its first lines describe it.
const NEEDS: &str = include_str!("../../../packaging/needs");

#[derive(Debug, Default, Serialize)]
pub struct Distribution {
    pub name: Option<String>,
    /// The names under which [`NEEDS`] may know it, the most exact first.
    #[serde(skip)]
    systems: Vec<String>,
}

impl Distribution {
    pub fn under(root: &Path) -> Self {
        let read = |file| fs::read(root.join(file));
        let text = read("etc/os-release").or_else(|_| read("usr/lib/os-release"));
        Self::from_os_release(&String::from_utf8_lossy(&text.unwrap_or_default()))
    }

    fn from_os_release(text: &str) -> Self {
        let field = |wanted: &str| {
            let lines = text.trim_start_matches('\u{feff}').lines();
            let mut fields = lines.filter_map(|line| line.split_once('='));
            let (_, value) = fields.rfind(|(key, _)| key.trim() == wanted)?;
            Some(value.trim().trim_matches(['"', '\'']))
        };
        let [id, version, like] =
            ["ID", "VERSION_ID", "ID_LIKE"].map(|key| field(key).unwrap_or(""));
        let systems = format!("{id}-{version} {id} {like}");
        Self {
            name: field("PRETTY_NAME").or(field("ID")).map(String::from),
            systems: systems.split_whitespace().map(String::from).collect(),
        }
    }

    /// Says how to get `need`, in a clause that starts with "install".
    pub fn install(&self, need: &str) -> String {
        let here = |need| self.systems.iter().find_map(|system| look_up(need, system));
        let words = look_up(need, "*").unwrap_or(need);
        if let Some(source) = here(need).and_then(|value| value.strip_prefix("- ")) {
            return format!("install {words}, {source}");
        }
        match (here("install"), here(need), look_up(need, "debian")) {
            (Some(command), Some(packages), _) => {
                format!("install {words} (`{command} {packages}`)")
            }
            (_, _, Some(packages)) => format!("install {words} (on Debian: {packages})"),
            _ => format!("install {words}"),
        }
    }
}

fn look_up(need: &str, system: &str) -> Option<&'static str> {
    let mut rows = NEEDS.lines().filter_map(|line| {
        let (need, rest) = line.split_once(' ')?;
        let (system, value) = rest.trim_start().split_once(' ')?;
        Some((need, system, value.trim()))
    });
    let (_, _, value) = rows.find(|row| (row.0, row.1) == (need, system))?;
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_exact_name_of_a_distribution_decides() {
        for (os_release, end) in [
            (
                "ID=debian\nVERSION_ID=\"12\"",
                " (`sudo apt install intel-opencl-icd`)",
            ),
            ("ID=debian\nVERSION_ID=\"13\"", "compute-runtime/releases"),
            ("ID=debian", " (`sudo apt install libze-intel-gpu1`)"),
            (
                "ID=linuxmint\nID_LIKE=\"ubuntu debian\"",
                " (`sudo apt install libze-intel-gpu1`)",
            ),
            (
                "ID='rocky'\nID_LIKE='rhel fedora'",
                " (`sudo dnf install intel-level-zero`)",
            ),
            (
                "\u{feff}ID=arch \r\n#ID=suse\r\n",
                " (`sudo pacman -S --needed intel-compute-runtime`)",
            ),
            (
                "ID=opensuse-leap\nID_LIKE=suse",
                " (`sudo zypper install libze_intel_gpu1`)",
            ),
            ("ID=nixos", " (on Debian: libze-intel-gpu1)"),
            ("", " (on Debian: libze-intel-gpu1)"),
        ] {
            let advice = Distribution::from_os_release(os_release).install("intel-level-zero");
            assert!(
                advice.starts_with("install Intel's Level Zero driver"),
                "{advice}"
            );
            assert!(advice.ends_with(end), "{os_release:?}: {advice}");
        }
    }

    #[test]
    fn the_rust_that_is_asked_for_is_the_workspaces() {
        let wanted = format!("Rust {} or later", env!("CARGO_PKG_RUST_VERSION"));
        assert_eq!(look_up("rust", "*"), Some(wanted.as_str()));
    }
}
