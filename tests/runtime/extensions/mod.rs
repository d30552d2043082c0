//! The extensions and the version that a device advertises.

mod api;
mod functions;
mod on_intel;
mod version;

use harness::cl::sys::*;
use harness::cl::{Device, Info};

fn extensions_of(device: Device) -> Vec<String> {
    let text = device.info_text(CL_DEVICE_EXTENSIONS).unwrap();
    text.split_whitespace().map(String::from).collect()
}

/// The extensions that the rows of a table in `docs/runtime.md` name in their first column.
fn listed_under(heading: &str) -> Vec<String> {
    let manual = std::fs::read_to_string(support::repository().join("docs/runtime.md")).unwrap();
    let (_, section) = manual.split_once(&format!("# {heading}\n")).unwrap();
    let lines = section.lines().take_while(|line| !line.starts_with('#'));
    let cells = lines.filter_map(|line| line.strip_prefix('|')?.split('|').next());
    let names = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    names.map(String::from).collect()
}
