//! A kernel as Level Zero has it: on one device, from one variant of the program.

use std::ffi::CString;
use std::sync::Arc;

use super::executable::Executable;
use super::range::{Grid, Limits, Range};
use super::variant::Variant;
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::compiler::il::{Effects, Signature};
use crate::lock::Mutex;
use crate::ze;

pub struct Instance {
    pub(super) executable: Arc<Executable>,
    pub(super) variant: Variant,
    /// As this device's build has it.
    pub(super) signature: Arc<Signature>,
    pub(super) effects: Effects,
    /// As a last argument, which the application does not see.
    pub(super) takes_geometry: bool,
    pub limits: Limits,
    pub preferred_multiple: usize,
    pub sub_group_size: usize,
    /// Without that of the arguments.
    pub local_memory: u64,
    pub private_memory: u64,
    pub spill_memory: u64,
    /// 0 if the kernel does not ask for one.
    pub required_sub_group_size: usize,
    /// Locked from the first argument of a launch until the launch is appended.
    pub(super) driver: Mutex<DriverKernel>,
}

/// The driver's kernel, and what it was last told. `None` stands for not known.
pub(super) struct DriverKernel {
    pub kernel: ze::Kernel,
    /// The stamp of each argument's setting, and the storage behind it.
    pub arguments: Vec<Option<(u64, Option<u64>)>>,
    pub group_size: Option<[u32; 3]>,
    pub offset: Option<[u32; 3]>,
    /// `ZE_KERNEL_INDIRECT_ACCESS_FLAG_*`.
    pub indirect_access: u32,
}

pub(super) fn driver_kernel(module: &Arc<ze::Module>, signature: &Signature) -> Result<ze::Kernel> {
    let name = CString::new(&*signature.name)
        .map_err(|why| Error::new(CL_INVALID_KERNEL_NAME, why.to_string()))?;
    Ok(ze::Kernel::new(module, &name)?)
}

impl Instance {
    /// Cuts a range into work-groups. The range must not be empty.
    pub(super) fn grid(&self, range: &Range) -> Result<Grid> {
        // A kernel that cannot tell may be given smaller last groups in any language.
        let is_blind = !self.reads_geometry() && !self.effects.sees_groups;
        self.grid_with(range, self.limits.allows_non_uniform || is_blind)
    }

    /// As [`Self::grid`], with a work-group size that the application could give itself.
    pub(super) fn suggested_grid(&self, range: &Range) -> Result<Grid> {
        self.grid_with(range, self.limits.allows_non_uniform)
    }

    fn grid_with(&self, range: &Range, may_choose_non_uniform: bool) -> Result<Grid> {
        if range.local.is_some() || self.limits.required.is_some() {
            return range.grid(&self.limits);
        }
        let limits = |allows_non_uniform| Limits {
            allows_non_uniform,
            ..self.limits
        };
        // Intel's driver always chooses uniform groups, and some kernels count on it.
        let is_safe = may_choose_non_uniform && !self.effects.may_assume_uniform_groups();
        let grid = range.grid(&limits(is_safe))?;
        if !grid.is_uniform() && self.reads_geometry() && self.executable.check_geometry().is_err()
        {
            return range.grid(&limits(false));
        }
        Ok(grid)
    }

    fn reads_geometry(&self) -> bool {
        self.effects.reads_range || self.effects.reads_work_dim
    }

    pub(super) fn new(
        executable: &Arc<Executable>,
        variant: Variant,
        signature: &Arc<Signature>,
    ) -> Result<Arc<Self>> {
        let kernel = driver_kernel(&executable.module(variant)?, signature)?;
        let (properties, preferred_multiple) = kernel.properties()?;
        let count = signature.arguments.len();
        let takes_geometry = variant.geometry && properties.numKernelArgs as usize == count + 1;
        ensure!(
            takes_geometry || properties.numKernelArgs as usize == count,
            CL_INVALID_KERNEL_DEFINITION,
            "the kernel {} has {count} arguments by its description and {} by the driver",
            signature.name,
            properties.numKernelArgs
        );
        let device = &executable.device.properties.compute;
        let widen = |sizes: [u32; 3]| sizes.map(|size| size as usize);
        let sub_group_size = properties.maxSubgroupSize.max(1) as usize;
        let own_limit = match properties.maxNumSubgroups {
            0 => usize::MAX,
            count => count as usize * sub_group_size,
        };
        Ok(Arc::new(Self {
            executable: executable.clone(),
            variant,
            signature: signature.clone(),
            effects: executable.interface.effects_of(signature),
            takes_geometry,
            limits: Limits {
                group: own_limit.min(device.maxTotalGroupSize as usize),
                group_sizes: widen([
                    device.maxGroupSizeX,
                    device.maxGroupSizeY,
                    device.maxGroupSizeZ,
                ]),
                group_counts: widen([
                    device.maxGroupCountX,
                    device.maxGroupCountY,
                    device.maxGroupCountZ,
                ]),
                required: signature.required_size.map(widen),
                allows_non_uniform: executable.binary.allows_non_uniform_groups,
            },
            preferred_multiple: sub_group_size.max(preferred_multiple as usize),
            sub_group_size,
            local_memory: properties.localMemSize.into(),
            private_memory: properties.privateMemSize.into(),
            spill_memory: properties.spillMemSize.into(),
            required_sub_group_size: properties.requiredSubgroupSize as usize,
            driver: Mutex::new(DriverKernel {
                kernel,
                arguments: vec![None; count],
                group_size: None,
                offset: Some([0; 3]),
                indirect_access: 0,
            }),
        }))
    }
}
