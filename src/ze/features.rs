//! What a driver's compiler can make of SPIR-V for a device, beyond its core.
//!
//! Level Zero has queries for little of this. Intel's Level Zero and OpenCL drivers share their
//! compiler, so a feature counts from the release whose OpenCL first offered it. Another vendor's
//! driver has only what it reports.

use std::ffi::c_void;

use super::error::optional;
use super::intel::*;
use super::loader::call;
use super::sys::*;
use super::{Device, Result};

#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// The GPU's IP version: as reported, or else that of its architecture, or else 0.
    pub architecture: u32,
    /// Intel's and Khronos's extensions of sub-groups, split barriers, and the decorations that say
    /// that an integer does not wrap.
    pub intel_baseline: bool,
    pub local_block_io: bool,
    pub dot_products: bool,
    pub link_once: bool,
    pub bit_instructions: bool,
    pub expect_assume: bool,
    /// Intel's OpenCL 26.27 does not offer it, but its compiler has it.
    pub sub_group_rotate: bool,
    /// `printf` takes the lengths `z` and `t`.
    pub prints_sizes: bool,
    pub float_atomics: FloatAtomics,
    /// One instruction takes the dot product of four bytes.
    pub dp4a: bool,
    /// Matrix products and conversions of bfloat16.
    pub dpas: bool,
    /// Two sub-groups share one matrix.
    pub split_dpas: bool,
    /// 2D block reads and writes, block prefetches, and matrices of tf32.
    pub xe_hpc_instructions: bool,
}

/// `ZE_DEVICE_FP_ATOMIC_EXT_FLAG_*` for each type. All are 0 for a type that the device lacks.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatAtomics {
    pub half: u32,
    pub single: u32,
    pub double: u32,
}

impl Features {
    pub(super) fn of(device: &Device) -> Result<Self> {
        let (core, module) = (&device.properties.core, &device.properties.module);
        let dp4a = module.flags & ZE_DEVICE_MODULE_FLAG_DP4A != 0;
        if core.vendorId != INTEL {
            return Ok(Self {
                float_atomics: float_atomics(device)?,
                dp4a,
                ..Self::default()
            });
        }
        let since = |build| device.driver.version >= VERSION_BASE + build;
        let ip = (device.properties.ip_version).or(ip_version_of(core.deviceId));
        let is_in = |first, end| ip.is_some_and(|ip| (first..end).contains(&ip));
        let is_dg2 = is_in(XE_HPG, XE_HPC);
        let dpas = reported_dpas(device)?.unwrap_or(is_dg2);
        Ok(Self {
            architecture: ip.unwrap_or(0),
            intel_baseline: true,
            local_block_io: is_dg2 || since(BUILD_23_13) && !is_in(0, XE_LP),
            // For earlier GPUs, 24.35 fails the build for lack of an instruction.
            dot_products: since(BUILD_23_17) && !is_in(0, XE_LP),
            link_once: since(BUILD_23_30),
            bit_instructions: since(BUILD_24_35),
            expect_assume: since(BUILD_25_05),
            sub_group_rotate: since(BUILD_26_27),
            prints_sizes: since(BUILD_26_27),
            float_atomics: match since(BUILD_23_09) {
                true => float_atomics(device)?,
                false => FloatAtomics::default(),
            },
            dp4a: dp4a && !is_in(0, XE_LP),
            dpas,
            split_dpas: dpas && is_dg2,
            xe_hpc_instructions: dpas
                && since(BUILD_24_26)
                && (is_in(XE_HPC, XE_LPG) || is_in(XE2, u32::MAX)),
        })
    }
}

fn float_atomics(device: &Device) -> Result<FloatAtomics> {
    let mut atomics = ze_float_atomic_ext_properties_t::new();
    if device.driver.has_extension("ZE_extension_float_atomics") {
        // SAFETY: the driver knows the structure.
        unsafe { query_module(device, (&raw mut atomics).cast()) }?;
    }
    let for_type = |flag, flags| match device.properties.module.flags & flag {
        0 => 0,
        _ => flags,
    };
    Ok(FloatAtomics {
        half: for_type(ZE_DEVICE_MODULE_FLAG_FP16, atomics.fp16Flags),
        single: atomics.fp32Flags,
        double: for_type(ZE_DEVICE_MODULE_FLAG_FP64, atomics.fp64Flags),
    })
}

/// Intel's `ze_intel_device_module_dp_exp_properties_t`, from runtime 23.48.
#[repr(C)]
struct DotProductProperties {
    stype: u32,
    next: *mut c_void,
    flags: u32,
}

fn reported_dpas(device: &Device) -> Result<Option<bool>> {
    const EXTENSION: &str = "ZE_intel_experimental_device_module_dp_properties";
    const STRUCTURE_TYPE: u32 = 0x30013;
    const DPAS: u32 = 0x2;
    if !device.driver.has_extension(EXTENSION) {
        return Ok(None);
    }
    let mut products = DotProductProperties {
        stype: STRUCTURE_TYPE,
        next: std::ptr::null_mut(),
        flags: 0,
    };
    // SAFETY: the driver knows the structure.
    unsafe { query_module(device, (&raw mut products).cast()) }?;
    Ok(Some(products.flags & DPAS != 0))
}

/// # Safety
/// `extension` is a structure that extends the module properties.
unsafe fn query_module(device: &Device, extension: *mut c_void) -> Result<()> {
    let mut module = ze_device_module_properties_t {
        pNext: extension,
        ..Tagged::new()
    };
    // SAFETY: the caller's promise, and the chain outlives the call.
    optional(unsafe { call!(zeDeviceGetModuleProperties(device.raw, &mut module)) }).map(drop)
}
