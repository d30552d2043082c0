//! Instructions, system calls and allocations, read from a profile of callgrind's.

pub const OPTIONS: [&str; 7] = [
    "--tool=callgrind",
    "--instr-atstart=no",
    "--collect-systime=yes",
    "--compress-strings=no",
    "--compress-pos=no",
    "--fair-sched=yes",
    "--vgdb=no",
];

const ALLOCATORS: [&str; 6] = [
    "malloc",
    "calloc",
    "realloc",
    "posix_memalign",
    "aligned_alloc",
    "memalign",
];

/// For one step, over all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub process: Share,
    /// What `libzeglass.so` runs and allocates itself.
    pub library: Share,
    pub system_calls: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Share {
    pub instructions: f64,
    pub allocations: f64,
}

impl Counts {
    pub fn parse(profile: &str, steps: u32) -> Self {
        let mut counts = Self::default();
        let (mut object, mut function, mut callee) = ("", "", "");
        let mut lines = profile.lines();
        while let Some(line) = lines.next() {
            let number = |text: &str, index| {
                let word = text.split(' ').nth(index).unwrap_or("0");
                word.parse().unwrap_or(0.0) / f64::from(steps)
            };
            let mut cost = Share::default();
            match line.split_once('=') {
                Some(("ob", path)) => object = path,
                Some(("fn", name)) => function = name,
                Some(("cfn", name)) => callee = name,
                Some(("calls", calls)) => {
                    // The next line repeats the costs of the callee.
                    lines.next();
                    // The C library's allocators call each other.
                    if ALLOCATORS.contains(&callee) && !object.ends_with("/libc.so.6") {
                        cost.allocations = number(calls, 0);
                    }
                }
                None if line.starts_with(|first: char| first.is_ascii_digit()) => {
                    cost.instructions = number(line, 1);
                    // Only under valgrind does reading the clock enter the kernel.
                    if !function.starts_with("clock_gettime") {
                        counts.system_calls += number(line, 2);
                    }
                }
                _ => {}
            }
            counts.process.add(cost);
            if object.ends_with("/libzeglass.so") {
                counts.library.add(cost);
            }
        }
        counts
    }
}

impl Share {
    fn add(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.allocations += other.allocations;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_counts_once_and_for_the_object_that_has_it() {
        let profile = "events: Ir sysCount sysTime\n\
            ob=/a/libzeglass.so\nfn=acquire\n0 100\n\
            cob=/lib/libc.so.6\ncfn=realloc\ncalls=4 0\n0 60 2 9\n\
            ob=/lib/libc.so.6\nfn=realloc\n7 60 2 9\ncfn=malloc\ncalls=4 0\n7 0\n\
            ob=/lib/libother.so\nfn=draw\n0 40\ncfn=calloc\ncalls=2 0\n0 0\ntotals: 200 2 9\n";
        let share = |instructions, allocations| Share {
            instructions,
            allocations,
        };
        let expected = Counts {
            process: share(100.0, 3.0),
            library: share(50.0, 2.0),
            system_calls: 1.0,
        };
        assert_eq!(Counts::parse(profile, 2), expected);
    }
}
