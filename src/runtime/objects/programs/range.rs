//! The index space of a launch, and how it is cut into work-groups.

use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::compiler::il::{Effects, Geometry};

/// The size of the groups that we choose. Larger ones fill a GPU no better, and balance worse.
const CHOSEN_GROUP: usize = 256;
/// The width of a chosen group that can also be tall. Tiles suit images and stencils.
const CHOSEN_WIDTH: usize = 32;
/// A uniform group is good enough if it is at most so many times smaller than that.
const TOLERATED_SHORTFALL: usize = 4;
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
    pub allows_non_uniform: bool,
}

/// A range that is cut into work-groups. The last group along each axis may be smaller.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    range: Range,
    pub group_size: [u32; 3],
}

/// A box of a grid's groups that are all of one size, which is what Level Zero can launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    first_group: [usize; 3],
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
        let groups = [0, 1, 2].map(|axis| global[axis].div_ceil(local[axis]));
        ensure!(
            fits(groups, limits.group_counts),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the launch has {groups:?} work-groups, and the device allows {:?}",
            limits.group_counts
        );
        Ok(Grid {
            range: *self,
            group_size: local.map(|size| size as u32),
        })
    }
}

impl Grid {
    fn local(&self) -> [usize; 3] {
        self.group_size.map(|size| size as usize)
    }

    pub(super) fn is_uniform(&self) -> bool {
        divides(self.local(), self.range.global)
    }

    /// Whether Level Zero would tell a kernel with these effects something wrong about its range.
    pub(super) fn needs_geometry(&self, effects: Effects) -> bool {
        let Range { offset, global, .. } = self.range;
        let items = global.into_iter().fold(1, usize::saturating_mul);
        let is_wide =
            items > NARROW_IDS || (0..3).any(|axis| offset[axis] + global[axis] > NARROW_IDS);
        if !self.is_uniform() {
            return is_wide || effects.reads_range || effects.reads_work_dim;
        }
        let last_long_axis = global.iter().rposition(|&size| size > 1);
        let guessed_dimensions = last_long_axis.map_or(1, |axis| axis as u32 + 1);
        is_wide || effects.reads_work_dim && guessed_dimensions != self.range.dimensions
    }

    /// Up to eight: along each axis, the whole groups and the smaller last one.
    pub(super) fn parts(&self) -> impl Iterator<Item = Part> {
        let (global, local) = (self.range.global, self.local());
        let whole = [0, 1, 2].map(|axis| global[axis] / local[axis]);
        let corners = if self.is_uniform() { 1 } else { 8 };
        let part = move |corner: usize| {
            let mut part = Part {
                first_group: [0; 3],
                group_size: self.group_size,
                groups: whole.map(|count| count as u32),
            };
            for axis in (0..3).filter(|axis| corner >> axis & 1 == 1) {
                part.first_group[axis] = whole[axis];
                part.group_size[axis] = (global[axis] % local[axis]) as u32;
                part.groups[axis] = 1;
            }
            part
        };
        (0..corners)
            .map(part)
            .filter(|part| !part.groups.contains(&0) && !part.group_size.contains(&0))
    }

    /// The global id of the part's first item, which is all that a kernel needs unless
    /// [`Self::needs_geometry`].
    pub(super) fn low_offset(&self, part: &Part) -> [u32; 3] {
        let (offset, local) = (self.range.offset, self.local());
        [0, 1, 2].map(|axis| (offset[axis] + part.first_group[axis] * local[axis]) as u32)
    }

    pub(super) fn geometry(&self, part: &Part) -> Geometry {
        let (global, local) = (self.range.global, self.local());
        Geometry {
            work_dim: self.range.dimensions,
            offset: self.range.offset,
            size: global,
            enqueued_group_size: local,
            groups: [0, 1, 2].map(|axis| global[axis].div_ceil(local[axis])),
            first_group: part.first_group,
        }
    }
}

fn divides(local: [usize; 3], global: [usize; 3]) -> bool {
    (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))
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
        limits.allows_non_uniform || divides(local, global),
        CL_INVALID_WORK_GROUP_SIZE,
        "the work-group size {local:?} does not divide the global size {global:?}, which needs a \
         program built with -cl-std=CL2.0 or later and without -cl-uniform-work-group-size"
    );
    Ok(())
}

/// Divisors of the global size are best, since those groups need one launch and no rebuild.
fn choose_group(global: [usize; 3], limits: &Limits) -> [usize; 3] {
    let uniform = shape_group(global, limits, |extent, most| {
        let mut sizes = (2..=most).rev();
        sizes.find(|&size| extent.is_multiple_of(size)).unwrap_or(1)
    });
    let full = shape_group(global, limits, |_, most| most);
    let items = |group: [usize; 3]| group.into_iter().product::<usize>();
    let is_awkward = items(uniform) * TOLERATED_SHORTFALL < items(full)
        || uniform[0] * TOLERATED_SHORTFALL < full[0].min(CHOSEN_WIDTH);
    if is_awkward && limits.allows_non_uniform {
        full
    } else {
        uniform
    }
}

/// `pick` is given the global size along an axis and the most items that fit there.
fn shape_group(global: [usize; 3], limits: &Limits, pick: fn(usize, usize) -> usize) -> [usize; 3] {
    let capacity = limits.group.min(CHOSEN_GROUP);
    let largest = |axis: usize, capacity: usize| {
        let most = capacity.min(limits.group_sizes[axis]).min(global[axis]);
        pick(global[axis], most.max(1))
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
        allows_non_uniform: false,
    };
    const NON_UNIFORM: Limits = Limits {
        allows_non_uniform: true,
        ..LIMITS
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
    fn only_awkward_sizes_get_non_uniform_groups() {
        assert_eq!(choose_group([1000, 1, 1], &NON_UNIFORM), [250, 1, 1]);
        assert_eq!(choose_group([1009, 1, 1], &NON_UNIFORM), [256, 1, 1]);
        assert_eq!(choose_group([1009, 1024, 1], &NON_UNIFORM), [32, 8, 1]);
        assert_eq!(choose_group([1009, 1009, 1], &NON_UNIFORM), [32, 8, 1]);
    }

    #[test]
    fn a_geometry_is_asked_for_only_where_level_zero_would_be_wrong() {
        let needs =
            |range: Range, effects| range.grid(&NON_UNIFORM).unwrap().needs_geometry(effects);
        let none = Effects::default();
        let curious = Effects {
            reads_work_dim: true,
            reads_range: true,
            ..none
        };
        assert!(!needs(range(2, [8, 2, 1]), curious));
        assert!(!needs(range(2, [8, 1, 1]), none));
        assert!(needs(range(2, [8, 1, 1]), curious));
        assert!(!needs(range(1, [1009, 1, 1]), none));
        assert!(needs(range(1, [1009, 1, 1]), curious));
        assert!(needs(range(2, [1 << 16, 1 << 16, 1]), none));
        let far = Range {
            offset: [5 << 32, 0, 0],
            ..range(1, [8, 1, 1])
        };
        assert!(needs(far, none));
    }

    proptest! {
        #![proptest_config(crate::compiler::seeded())]

        #[test]
        fn the_parts_have_each_item_once(
            global in [1..20usize, 1..10, 1..10], local in [1..8usize, 1..8, 1..8],
        ) {
            let range = Range { local: Some(local), ..range(3, global) };
            let grid = range.grid(&NON_UNIFORM).unwrap();
            let mut visits = vec![0; global.iter().product()];
            for part in grid.parts() {
                let span = |axis: usize| {
                    let start = grid.low_offset(&part)[axis] as usize;
                    start..start + (part.groups[axis] * part.group_size[axis]) as usize
                };
                for (z, y) in span(2).flat_map(|z| span(1).map(move |y| (z, y))) {
                    span(0).for_each(|x| visits[(z * global[1] + y) * global[0] + x] += 1);
                }
            }
            prop_assert!(visits.iter().all(|count| *count == 1));
        }

        #[test]
        fn a_chosen_group_is_always_allowed(
            global in [1..5000usize, 1..300, 1..300], group in 1..1024usize,
            allows_non_uniform: bool,
        ) {
            let limits = Limits { group, allows_non_uniform, ..LIMITS };
            prop_assert!(check_group(global, choose_group(global, &limits), &limits).is_ok());
        }
    }
}
