//! What this process holds, for leak tests.

use std::fs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub descriptors: usize,
    pub threads: usize,
    pub mappings: usize,
    pub resident_bytes: usize,
}

impl Usage {
    pub fn now() -> Self {
        let entries = |folder| fs::read_dir(folder).unwrap().count();
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let resident = status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:"))
            .unwrap();
        Self {
            // Less the descriptor that lists them.
            descriptors: entries("/proc/self/fd") - 1,
            threads: entries("/proc/self/task"),
            mappings: fs::read_to_string("/proc/self/maps")
                .unwrap()
                .lines()
                .count(),
            resident_bytes: resident
                .trim_end_matches("kB")
                .trim()
                .parse::<usize>()
                .unwrap()
                << 10,
        }
    }
}

pub fn threads_named(wanted: &str) -> usize {
    let has_name = |thread: &fs::DirEntry| {
        fs::read_to_string(thread.path().join("comm")).is_ok_and(|name| name.trim_end() == wanted)
    };
    let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
    threads.filter(has_name).count()
}
