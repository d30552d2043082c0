//! What commands do to memory that the application can address. Staging moves such an access out
//! of the device's order, so a later command may have to be held for it.

use std::collections::VecDeque;
use std::ops::Range;

use rangemap::RangeMap;

use super::Ticket;

#[derive(Clone)]
pub(super) struct HostAccess {
    pub range: Range<usize>,
    pub kind: HostAccessKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum HostAccessKind {
    ReadOnSubmission,
    ReadByDevice,
    WrittenByDevice,
    WrittenOnCompletion,
}

/// The writes of the commands in flight.
#[derive(Default)]
pub(super) struct HostWrites {
    by_device: Writes,
    on_completion: Writes,
}

impl HostWrites {
    pub fn is_empty(&self) -> bool {
        self.by_device.in_order.is_empty() && self.on_completion.in_order.is_empty()
    }

    pub fn add(&mut self, ticket: Ticket, access: &HostAccess) {
        let writes = match access.kind {
            HostAccessKind::WrittenByDevice => &mut self.by_device,
            HostAccessKind::WrittenOnCompletion => &mut self.on_completion,
            _ => return,
        };
        if !access.range.is_empty() {
            writes.in_order.push_back((ticket, access.range.clone()));
            writes.latest.insert(access.range.clone(), ticket);
        }
    }

    /// The latest command that has to complete before one with `access` is submitted.
    pub fn obstacle(&self, access: &HostAccess) -> Option<Ticket> {
        let latest = |writes: &Writes| writes.latest_in(&access.range);
        match access.kind {
            HostAccessKind::WrittenOnCompletion => None,
            HostAccessKind::ReadOnSubmission => {
                latest(&self.on_completion).max(latest(&self.by_device))
            }
            _ => latest(&self.on_completion),
        }
    }

    #[inline]
    pub fn retire(&mut self, through: Ticket) {
        if !self.is_empty() {
            self.by_device.retire(through);
            self.on_completion.retire(through);
        }
    }
}

#[derive(Default)]
struct Writes {
    /// Oldest first.
    in_order: VecDeque<(Ticket, Range<usize>)>,
    /// The latest write to each address. Retired ones stay until they outnumber the others.
    latest: RangeMap<usize, Ticket>,
    retired: usize,
}

impl Writes {
    fn latest_in(&self, range: &Range<usize>) -> Option<Ticket> {
        let (oldest, _) = self.in_order.front().filter(|_| !range.is_empty())?;
        let tickets = self.latest.overlapping(range).map(|(_, ticket)| *ticket);
        tickets.max().filter(|ticket| ticket >= oldest)
    }

    fn retire(&mut self, through: Ticket) {
        let count = (self.in_order).partition_point(|(ticket, _)| *ticket <= through);
        self.in_order.drain(..count);
        self.retired += count;
        if self.retired > self.in_order.len() {
            let writes = self.in_order.iter().cloned();
            self.latest = writes.map(|(ticket, range)| (range, ticket)).collect();
            self.retired = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::HostAccessKind::*;
    use super::*;

    #[test]
    fn a_command_follows_the_latest_overlapping_write_that_it_could_pass() {
        let access = |kind, range| HostAccess { range, kind };
        let mut writes = HostWrites::default();
        writes.add(1, &access(WrittenOnCompletion, 0..100));
        writes.add(2, &access(WrittenOnCompletion, 40..50));
        writes.add(3, &access(WrittenByDevice, 45..200));
        writes.add(4, &access(WrittenOnCompletion, 300..400));
        let obstacles = |writes: &HostWrites| {
            [
                access(ReadOnSubmission, 0..46),
                access(ReadByDevice, 0..46),
                access(WrittenByDevice, 50..300),
                access(WrittenOnCompletion, 0..400),
                access(ReadOnSubmission, 200..300),
                access(ReadOnSubmission, 45..45),
            ]
            .map(|access| writes.obstacle(&access).unwrap_or(0))
        };
        assert_eq!(obstacles(&writes), [3, 2, 1, 0, 0, 0]);
        writes.retire(1);
        assert_eq!(obstacles(&writes), [3, 2, 0, 0, 0, 0]);
        writes.retire(2);
        assert_eq!(obstacles(&writes), [3, 0, 0, 0, 0, 0]);
        writes.retire(4);
        assert!(writes.is_empty() && obstacles(&writes) == [0; 6]);
    }
}
