//! A process with `stand_in.c` preloaded and a folder of its own.

use std::env;
use std::path::PathBuf;

use support::Process;

const FOLDER: &str = "RELIABILITY_FOLDER";

/// `settings` are given paths inside the folder, which `body` gets.
pub fn run(process: Process, settings: &[(&str, &str)], body: impl FnOnce(PathBuf)) {
    if let Some(folder) = env::var_os(FOLDER) {
        return process.run(|| body(folder.into()));
    }
    let folder = tempfile::tempdir().unwrap();
    let library = support::compile("tests/reliability/stand_in.c", &[]);
    let others = env::var("LD_PRELOAD").unwrap_or_default();
    let process = process
        .env(FOLDER, folder.path())
        .env("LD_PRELOAD", format!("{}:{others}", library.display()));
    let with_path =
        |process: Process, (name, path): &(&str, &str)| process.env(name, folder.path().join(path));
    settings.iter().fold(process, with_path).run(|| ());
}
