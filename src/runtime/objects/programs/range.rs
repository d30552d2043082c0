//! The index space of a launch, and how it is cut into work-groups.

use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::compiler::il::Geometry;

/// The size of the groups that we choose. Larger ones fill a GPU no better, and balance worse.
const CHOSEN_GROUP: usize = 256;
/// The width of a chosen group that can also be tall. Tiles suit images and stencils.
const CHOSEN_WIDTH: usize = 32;
/// Intel's compiler may assume that a global id fits an `int`.
const NARROW_IDS: usize = i32::MAX as usize;

/// As the application gave it, with sizes of 1 and offsets of 0 in the other dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

/// What a kernel on a device allows.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub group: usize,
    pub group_sizes: [usize; 3],
    pub group_counts: [usize; 3],
    pub required: Option<[usize; 3]>,
}

/// A range as Level Zero takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The upper halves are in the kernel's [`Geometry`].
    pub low_offset: [u32; 3],
    pub group_size: [u32; 3],
    pub groups: [u32; 3],
}

impl Limits {
    /// An allowed work-group size that has `count` sub-groups of `size` items.
    pub fn group_with(&self, count: usize, size: usize, dimensions: usize) -> Option<[usize; 3]> {
        let group = self.required.unwrap_or([count.checked_mul(size)?, 1, 1]);
        let items: usize = group[..dimensions]
            .iter()
            .copied()
            .fold(1, usize::saturating_mul);
        let suits = items.div_ceil(size) == count && group[dimensions..].iter().all(|&n| n == 1);
        (suits && check_group(group, group, self).is_ok()).then_some(group)
    }
}

impl Range {
    pub fn is_empty(&self) -> bool {
        self.global.contains(&0)
    }

    /// What Level Zero cannot tell the kernel about this range.
    pub(super) fn geometry(&self, reads_work_dim: bool) -> Geometry {
        let guessed = self
            .global
            .iter()
            .rposition(|&size| size > 1)
            .map_or(1, |axis| axis + 1);
        let items = self.global.into_iter().fold(1, usize::saturating_mul);
        let end = |axis: usize| self.offset[axis].saturating_add(self.global[axis]);
        let is_wide = items > NARROW_IDS || (0..3).any(|axis| end(axis) > NARROW_IDS);
        Geometry {
            work_dim: (reads_work_dim && guessed != self.dimensions as usize)
                .then_some(self.dimensions),
            high_offset: is_wide.then(|| self.offset.map(|offset| (offset >> 32) as u32)),
        }
    }

    /// The range must not be empty.
    pub(super) fn grid(&self, limits: &Limits) -> Result<Grid> {
        let Self { offset, global, .. } = *self;
        ensure!(
            (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "the offset {offset:?} plus the size {global:?} does not fit 64 bits"
        );
        let local = match self.local.or(limits.required) {
            Some(local) => check_group(global, local, limits).map(|()| local)?,
            None => choose_group(global, limits),
        };
        let groups = [0, 1, 2].map(|axis| global[axis] / local[axis]);
        ensure!(
            fits(groups, limits.group_counts),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the launch has {groups:?} work-groups, and the device allows {:?}",
            limits.group_counts
        );
        let [low_offset, group_size, groups] = [offset, local, groups].map(|v| v.map(|n| n as u32));
        Ok(Grid {
            low_offset,
            group_size,
            groups,
        })
    }
}

fn fits(values: [usize; 3], limits: [usize; 3]) -> bool {
    (0..3).all(|axis| values[axis] <= limits[axis])
}

fn check_group(global: [usize; 3], local: [usize; 3], limits: &Limits) -> Result<()> {
    let required = limits.required.unwrap_or(local);
    ensure!(
        local == required,
        CL_INVALID_WORK_GROUP_SIZE,
        "the kernel requires the work-group size {required:?}, not {local:?}"
    );
    ensure!(
        fits(local, limits.group_sizes),
        CL_INVALID_WORK_ITEM_SIZE,
        "the work-group size is {local:?}, and the device allows {:?}",
        limits.group_sizes
    );
    let items = local.into_iter().fold(1, usize::saturating_mul);
    ensure!(
        (1..=limits.group).contains(&items),
        CL_INVALID_WORK_GROUP_SIZE,
        "a work-group of {local:?} has {items} items, and the kernel allows 1 to {}",
        limits.group
    );
    ensure!(
        (0..3).all(|axis| global[axis].is_multiple_of(local[axis])),
        CL_INVALID_WORK_GROUP_SIZE,
        "the work-group size {local:?} does not divide the global size {global:?}"
    );
    Ok(())
}

/// Level Zero has only uniform groups, so each size is a divisor of the global size.
fn choose_group(global: [usize; 3], limits: &Limits) -> [usize; 3] {
    let capacity = limits.group.min(CHOSEN_GROUP);
    let largest = |axis: usize, capacity: usize| {
        let most = capacity.min(limits.group_sizes[axis]).min(global[axis]);
        (2..=most)
            .rev()
            .find(|&size| global[axis].is_multiple_of(size))
            .unwrap_or(1)
    };
    let width = largest(0, capacity.min(CHOSEN_WIDTH));
    let y = largest(1, capacity / width);
    let z = largest(2, capacity / (width * y));
    [largest(0, capacity / (y * z)), y, z]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LIMITS: Limits = Limits {
        group: 512,
        group_sizes: [256, 256, 64],
        group_counts: [u32::MAX as usize; 3],
        required: None,
    };

    fn range(dimensions: u32, global: [usize; 3]) -> Range {
        Range {
            dimensions,
            offset: [0; 3],
            global,
            local: None,
        }
    }

    #[test]
    fn usual_sizes_get_full_groups() {
        assert_eq!(choose_group([1 << 34, 1, 1], &LIMITS), [256, 1, 1]);
        assert_eq!(choose_group([1920, 1080, 1], &LIMITS), [32, 8, 1]);
        assert_eq!(choose_group([1024, 1009, 1], &LIMITS), [256, 1, 1]);
        assert_eq!(choose_group([1009, 1024, 1], &LIMITS), [1, 256, 1]);
    }

    #[test]
    fn a_rebuild_is_asked_for_only_where_level_zero_would_be_wrong() {
        assert_eq!(range(2, [8, 2, 1]).geometry(true), Geometry::default());
        assert_eq!(range(2, [8, 1, 1]).geometry(false), Geometry::default());
        assert_eq!(range(2, [8, 1, 1]).geometry(true).work_dim, Some(2));
        assert_eq!(
            range(2, [1 << 16, 1 << 16, 1]).geometry(true).high_offset,
            Some([0; 3])
        );
        let far = Range {
            offset: [5 << 32 | 7, 0, 0],
            ..range(1, [8, 1, 1])
        };
        assert_eq!(far.geometry(true).high_offset, Some([5, 0, 0]));
        assert_eq!(far.grid(&LIMITS).unwrap().low_offset, [7, 0, 0]);
    }

    proptest! {
        #![proptest_config(crate::compiler::seeded())]

        #[test]
        fn a_chosen_group_is_always_allowed(
            global in [1..5000usize, 1..300, 1..300], group in 1..1024usize,
        ) {
            let limits = Limits { group, ..LIMITS };
            prop_assert!(check_group(global, choose_group(global, &limits), &limits).is_ok());
        }
    }
}
