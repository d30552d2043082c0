//! The queries that extensions add to `clGetDeviceInfo`. Each function answers one topic, and hands
//! other queries to the next.
#![allow(non_upper_case_globals)] // `4x8BIT`, in a pattern.

use super::arguments::unknown_query;
use super::device_info::translated;
use crate::cl::sys::*;
use crate::cl::{Info, Result};
use crate::runtime::objects::Device;
use crate::runtime::objects::memory::UsmKind;
use crate::ze::sys::*;

pub fn answer(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => info.value(c"OpenCL.std".as_ptr()),
        CL_DEVICE_SPIRV_EXTENSIONS => {
            let names = device.spirv_extensions().into_iter();
            info.slice(&names.map(|name| name.as_ptr()).collect::<Vec<_>>())
        }
        CL_DEVICE_SPIRV_CAPABILITIES => info.slice(&device.spirv_capabilities()),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            let sizes = device.sub_group_sizes().iter();
            info.slice(&sizes.map(|size| *size as usize).collect::<Vec<_>>())
        }
        _ => arithmetic(device, name, info),
    }
}

/// A device that lacks one of these extensions answers with zeros.
fn arithmetic(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let features = &device.ze.features;
    let has_dot_products = device.has("cl_khr_integer_dot_product");
    // Both interfaces have the same bits.
    let atomics = |flags: u32| info.value(cl_bitfield::from(flags));
    match name {
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => atomics(features.float_atomics.half),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => atomics(features.float_atomics.single),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => atomics(features.float_atomics.double),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            let inputs = CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED;
            info.value(if has_dot_products { inputs } else { 0 })
        }
        // Signed, unsigned and mixed, and the same with saturation.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            info.value([cl_bool::from(has_dot_products && features.dp4a); 6])
        }
        _ => attributes(device, name, info),
    }
}

fn attributes(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let (core, features) = (&device.ze.properties.core, &device.ze.features);
    match name {
        CL_DEVICE_IP_VERSION_INTEL => info.value(features.architecture),
        CL_DEVICE_ID_INTEL => info.value(core.deviceId),
        CL_DEVICE_NUM_SLICES_INTEL => info.value(core.numSlices),
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL => info.value(core.numSubslicesPerSlice),
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL => info.value(core.numEUsPerSubslice),
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL => info.value(core.numThreadsPerEU),
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL => info.value(
            (cl_bitfield::from(features.dp4a) * CL_DEVICE_FEATURE_FLAG_DP4A_INTEL)
                | (cl_bitfield::from(features.dpas) * CL_DEVICE_FEATURE_FLAG_DPAS_INTEL),
        ),
        _ => unified_memory(device, name, info),
    }
}

fn unified_memory(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    const FLAGS: [(u32, cl_bitfield); 4] = [
        (
            ZE_MEMORY_ACCESS_CAP_FLAG_RW,
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL,
        ),
        (
            ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC,
            CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL,
        ),
        (
            ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT,
            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL,
        ),
        (
            ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC,
            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
        ),
    ];
    let of = |kind| info.value(translated(device.usm_capabilities(kind), &FLAGS));
    match name {
        // In a context with several devices, shared allocations lie in host memory.
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => of(UsmKind::Host),
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => of(UsmKind::Device),
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => of(UsmKind::Shared),
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => info.value::<cl_bitfield>(0),
        _ => unknown_query(name),
    }
}
