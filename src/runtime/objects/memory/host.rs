//! What the kernel says of the application's memory.

use std::ops::Range;

/// Whether `range` is ordinary memory of the process, which can be pinned. A mapping of a GPU's
/// memory cannot be, and it is always shared. False if the kernel does not tell.
pub fn is_private_memory(range: Range<usize>) -> bool {
    std::fs::read("/proc/self/maps")
        .is_ok_and(|maps| is_private_in(&String::from_utf8_lossy(&maps), range))
}

/// `maps` has a line for each mapping, in order.
fn is_private_in(maps: &str, mut rest: Range<usize>) -> bool {
    for mapping in maps.lines().filter_map(private_mapping) {
        if mapping.contains(&rest.start) {
            rest.start = mapping.end;
        }
    }
    rest.is_empty()
}

fn private_mapping(line: &str) -> Option<Range<usize>> {
    let (addresses, _) = line.split_once(" rw-p ")?;
    let (start, end) = addresses.split_once('-')?;
    Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_page_must_be_private_and_writable() {
        let maps = "1000-2000 rw-p 00000000 00:00 0 [heap]\n\
                    2000-3000 rw-p 00000000 00:00 0\n\
                    3000-4000 rw-s 00000000 00:05 7 /dev/dri/renderD128\n\
                    4000-5000 rw-p 00000000 00:00 0\n\
                    6000-7000 r--p 00000000 08:01 9 /a rw-p file\n";
        assert!(is_private_in(maps, 0x1800..0x3000));
        assert!(is_private_in(maps, 0x4000..0x4001));
        for other in [
            0x2fff..0x3001,
            0x2000..0x5000,
            0x4000..0x5001,
            0x6000..0x6001,
        ] {
            assert!(!is_private_in(maps, other.clone()), "{other:x?}");
        }
    }
}
