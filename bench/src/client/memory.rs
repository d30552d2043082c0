//! How much memory this process holds.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};

/// In bytes. Shared memory counts once however often it is mapped, and whether or not it has been
/// touched, since the simulated GPU touches none.
pub fn held() -> Result<u64> {
    let mut sizes = HashMap::new();
    for (inode, size) in mapped()?.into_iter().chain(open()?) {
        let known = sizes.entry(inode).or_insert(0);
        *known = size.max(*known);
    }
    Ok(status("RssAnon:")? + sizes.values().sum::<u64>())
}

/// In bytes, the most by which the resident memory grows during `work`.
pub fn peak_during(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    const RESET_PEAK: &str = "5";
    fs::write("/proc/self/clear_refs", RESET_PEAK)?;
    let before = status("VmHWM:")?;
    work()?;
    Ok(status("VmHWM:")? as f64 - before as f64)
}

fn status(key: &str) -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status.split_whitespace();
    let kibibytes = words.find(|word| *word == key).and(words.next());
    Ok(kibibytes
        .with_context(|| format!("no {key}"))?
        .parse::<u64>()?
        << 10)
}

/// The inode of each shared mapping, and how far into it the mapping reaches.
fn mapped() -> Result<Vec<(u64, u64)>> {
    let parse = |line: &str| {
        let words: Vec<_> = line.split([' ', '\t']).collect();
        let (start, end) = words[0].split_once('-')?;
        let [start, end, offset] = [start, end, words[2]].map(|n| u64::from_str_radix(n, 16).ok());
        let reach = offset? + end? - start?;
        words[1]
            .ends_with('s')
            .then_some((words[4].parse().ok()?, reach))
    };
    let maps = fs::read_to_string("/proc/self/maps")?;
    Ok(maps.lines().filter_map(parse).collect())
}

/// The inode and size of each open memory file.
fn open() -> Result<Vec<(u64, u64)>> {
    let describe = |entry: fs::DirEntry| {
        let (name, file) = (
            fs::read_link(entry.path()),
            fs::metadata(entry.path()).ok()?,
        );
        let is_memory = name.ok()?.to_str()?.starts_with("/memfd:");
        is_memory.then(|| (file.ino(), file.len()))
    };
    let entries = fs::read_dir("/proc/self/fd")?;
    Ok(entries.flatten().filter_map(describe).collect())
}
