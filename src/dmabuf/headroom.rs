//! Whether the process can spare more descriptors.

use std::ops::Range;

use rustix::process::{Resource, getrlimit};

/// A quarter of the limit is left to the host, but no more than this.
const MOST_RESERVED: usize = 256;

/// True if fewer descriptors are free than are left to the host.
pub fn descriptors_are_short() -> bool {
    let Some(limit) = getrlimit(Resource::Nofile).current else {
        return false;
    };
    let mut end = limit.min(i32::MAX as u64) as usize;
    let reserved = (end / 4).clamp(1, MOST_RESERVED);
    // Descriptors are handed out from the bottom, so the first look at the top commonly settles it.
    let mut free = 0;
    while free < reserved && end > 0 {
        let start = end.saturating_sub(reserved);
        free += count_free(start..end);
        end = start;
    }
    free < reserved
}

fn count_free(numbers: Range<usize>) -> usize {
    let entry = |number| libc::pollfd {
        fd: number as i32,
        events: 0,
        revents: 0,
    };
    let mut entries: Vec<_> = numbers.map(entry).collect();
    // SAFETY: the array is as long as stated, and `poll` takes any number for a descriptor.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, 0) };
    let is_free = |entry: &&libc::pollfd| entry.revents == libc::POLLNVAL;
    entries.iter().filter(is_free).count()
}
