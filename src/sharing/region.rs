//! Boxes in an image or a buffer, and sets of them. Pure.

use std::ops::Range;

use smallvec::SmallVec;

/// Texels of an image, or bytes of a buffer along the first axis. The layers of a 1D array are the
/// second axis, and unused axes have a size of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl Region {
    pub fn whole(size: [usize; 3]) -> Self {
        Self {
            origin: [0; 3],
            size,
        }
    }

    pub fn bytes(offset: usize, size: usize) -> Self {
        Self {
            origin: [offset, 0, 0],
            size: [size, 1, 1],
        }
    }

    fn from_ranges(range_on: impl Fn(usize) -> Range<usize>) -> Self {
        let ranges = [0, 1, 2].map(range_on);
        Self {
            origin: ranges.clone().map(|range| range.start),
            size: ranges.map(|range| range.len()),
        }
    }

    fn end(self, axis: usize) -> usize {
        self.origin[axis].saturating_add(self.size[axis])
    }

    pub fn elements(self) -> usize {
        self.size.iter().product()
    }

    /// `None` if they have nothing in common.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let common = Self::from_ranges(|axis| {
            self.origin[axis].max(other.origin[axis])..self.end(axis).min(other.end(axis))
        });
        (!common.size.contains(&0)).then_some(common)
    }

    /// The smallest region that holds both.
    fn bounds(self, other: Self) -> Self {
        Self::from_ranges(|axis| {
            self.origin[axis].min(other.origin[axis])..self.end(axis).max(other.end(axis))
        })
    }

    /// One region that holds both and nothing else, if there is one.
    fn union(self, other: Self) -> Option<Self> {
        let bounds = self.bounds(other);
        let common = self.intersection(other).map_or(0, Self::elements);
        (bounds.elements() == self.elements() + other.elements() - common).then_some(bounds)
    }
}

/// A set of regions that holds at least all that was added. Up to [`Self::MOST`] separate regions
/// it holds nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Regions(SmallVec<[Region; 1]>);

impl Regions {
    /// Each costs a copy of its own, so beyond this many their bounds are copied at once.
    const MOST: usize = 64;

    pub fn add(&mut self, mut region: Region) {
        while let Some((index, union)) = self.neighbour_of(region) {
            self.0.swap_remove(index);
            region = union;
        }
        if self.0.len() == Self::MOST {
            region = self.0.drain(..).fold(region, Region::bounds);
        }
        self.0.push(region);
    }

    fn neighbour_of(&self, region: Region) -> Option<(usize, Region)> {
        let mut known = self.0.iter().enumerate();
        known.find_map(|(index, known)| Some((index, known.union(region)?)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_slice(&self) -> &[Region] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn region() -> impl Strategy<Value = Region> {
        ([0..40usize, 0..40, 0..2], [1..4usize, 1..4, 1..3])
            .prop_map(|(origin, size)| Region { origin, size })
    }

    fn covers(regions: &[Region], point: [usize; 3]) -> bool {
        let point = Region {
            origin: point,
            size: [1; 3],
        };
        regions
            .iter()
            .any(|each| each.intersection(point).is_some())
    }

    #[test]
    fn neighbours_are_joined_and_a_gap_is_kept() {
        let mut set = Regions::default();
        for (offset, size) in [(0, 4), (8, 4), (4, 4), (20, 4), (2, 2)] {
            set.add(Region::bytes(offset, size));
        }
        assert_eq!(set.as_slice(), [Region::bytes(20, 4), Region::bytes(0, 12)]);
    }

    #[test]
    fn a_region_that_overflows_is_cut_to_the_object() {
        let whole = Region::bytes(0, 100);
        let cut = Region::bytes(90, usize::MAX).intersection(whole);
        assert_eq!(cut, Some(Region::bytes(90, 10)));
        assert_eq!(Region::bytes(usize::MAX, 5).intersection(whole), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, ..crate::compiler::seeded() })]

        #[test]
        fn a_set_loses_nothing_and_is_exact_within_its_limit(
            added in prop::collection::vec(region(), 0..120),
        ) {
            let mut set = Regions::default();
            added.iter().for_each(|region| set.add(*region));
            prop_assert!(set.as_slice().len() <= Regions::MOST);
            for index in 0..43 * 43 * 3 {
                let point = [index % 43, index / 43 % 43, index / (43 * 43)];
                if covers(&added, point) || added.len() <= Regions::MOST {
                    prop_assert_eq!(covers(set.as_slice(), point), covers(&added, point));
                }
            }
        }
    }
}
