//! The library's log: lines of the form `zeglass: LEVEL: text` on standard error.

use std::fs;
use std::sync::Mutex;

/// Part of a process's standard error.
#[derive(Clone, Debug)]
pub struct Log {
    pub text: String,
}

/// The route that one shared object took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routed {
    pub route: String,
    pub reason: String,
}

/// What the body of this isolated test has logged since it last asked.
pub fn log() -> Log {
    static SEEN: Mutex<usize> = Mutex::new(0);
    let mut seen = SEEN.lock().unwrap();
    let all = fs::read(crate::isolation::own_stderr()).unwrap();
    let text = String::from_utf8_lossy(&all[*seen..]).into_owned();
    *seen = all.len();
    Log { text }
}

impl Log {
    /// The library's lines, each as `LEVEL: text`.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text
            .lines()
            .filter_map(|line| line.strip_prefix("zeglass: "))
    }

    /// Whether one of the library's lines holds all the `parts`.
    pub fn has(&self, parts: &[&str]) -> bool {
        self.lines()
            .any(|line| parts.iter().all(|part| line.contains(part)))
    }

    #[track_caller]
    pub fn assert_has(&self, parts: &[&str]) {
        assert!(
            self.has(parts),
            "no line with {parts:?} in the log:\n{}",
            self.text
        );
    }

    /// One entry for each object that was shared, in order. This is for programs that a test cannot
    /// change: with an object at hand, ask `Mem::routing`.
    pub fn routes(&self) -> Vec<Routed> {
        let parse = |line: &str| {
            let (route, rest) = line.split_once("route=")?.1.split_once(" reason=\"")?;
            let reason = rest.rsplit_once('"')?.0;
            Some(Routed {
                route: route.into(),
                reason: reason.into(),
            })
        };
        self.lines().filter_map(parse).collect()
    }
}
