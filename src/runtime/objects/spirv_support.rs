//! What a module of SPIR-V may declare, by the extensions and features that the device has.

use std::ffi::CStr;

use spirv::Capability::{self, *};

use super::Device;

const CORE: &[Capability] = &[
    Addresses,
    Float16Buffer,
    Int64,
    Int16,
    Int8,
    Kernel,
    Linkage,
    Vector16,
];

/// An extension or feature of OpenCL, and the extension and the capabilities of SPIR-V that it brings.
#[rustfmt::skip]
const OPTIONAL: &[(&str, Option<&CStr>, &[Capability])] = &[
    ("__opencl_c_images", None, &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer]),
    ("__opencl_c_read_write_images", None, &[ImageReadWrite]),
    ("__opencl_c_generic_address_space", None, &[GenericPointer]),
    ("__opencl_c_work_group_collective_functions", None, &[Groups]),
    ("__opencl_c_subgroups", None, &[SubgroupDispatch]),
    ("cl_khr_fp16", None, &[Float16]),
    ("cl_khr_fp64", None, &[Float64]),
    ("cl_khr_int64_base_atomics", None, &[Int64Atomics]),
    ("cl_khr_subgroup_ballot", None, &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_clustered_reduce", None, &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_non_uniform_arithmetic", None, &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_non_uniform_vote", None, &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_shuffle", None, &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", None, &[GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_rotate", Some(c"SPV_KHR_subgroup_rotate"), &[GroupNonUniformRotateKHR]),
    ("cl_khr_integer_dot_product", Some(c"SPV_KHR_integer_dot_product"),
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked]),
    ("cl_khr_extended_bit_ops", Some(c"SPV_KHR_bit_instructions"), &[BitInstructions]),
    ("cl_khr_expect_assume", Some(c"SPV_KHR_expect_assume"), &[ExpectAssumeKHR]),
    ("cl_khr_spirv_linkonce_odr", Some(c"SPV_KHR_linkonce_odr"), &[]),
    ("cl_khr_spirv_no_integer_wrap_decoration", Some(c"SPV_KHR_no_integer_wrap_decoration"), &[]),
    ("__opencl_c_ext_fp16_global_atomic_add", Some(c"SPV_EXT_shader_atomic_float16_add"), &[AtomicFloat16AddEXT]),
    ("__opencl_c_ext_fp32_global_atomic_add", Some(FLOAT_ADD), &[AtomicFloat32AddEXT]),
    ("__opencl_c_ext_fp64_global_atomic_add", Some(FLOAT_ADD), &[AtomicFloat64AddEXT]),
    ("__opencl_c_ext_fp16_global_atomic_min_max", Some(FLOAT_MIN_MAX), &[AtomicFloat16MinMaxEXT]),
    ("__opencl_c_ext_fp32_global_atomic_min_max", Some(FLOAT_MIN_MAX), &[AtomicFloat32MinMaxEXT]),
    ("__opencl_c_ext_fp64_global_atomic_min_max", Some(FLOAT_MIN_MAX), &[AtomicFloat64MinMaxEXT]),
    ("cl_intel_spirv_subgroups", Some(c"SPV_INTEL_subgroups"),
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL]),
    ("cl_intel_split_work_group_barrier", Some(c"SPV_INTEL_split_barrier"), &[SplitBarrierINTEL]),
    ("cl_intel_bfloat16_conversions", Some(c"SPV_INTEL_bfloat16_conversion"), &[BFloat16ConversionINTEL]),
    ("cl_intel_subgroup_buffer_prefetch", Some(c"SPV_INTEL_subgroup_buffer_prefetch"),
        &[SubgroupBufferPrefetchINTEL]),
];
const FLOAT_ADD: &CStr = c"SPV_EXT_shader_atomic_float_add";
const FLOAT_MIN_MAX: &CStr = c"SPV_EXT_shader_atomic_float_min_max";

impl Device {
    pub fn spirv_extensions(&self) -> Vec<&'static CStr> {
        let rows = OPTIONAL.iter().filter(|(name, ..)| self.has(name));
        let mut extensions: Vec<_> = rows.filter_map(|(_, extension, _)| *extension).collect();
        extensions.dedup();
        extensions
    }

    pub fn spirv_capabilities(&self) -> Vec<u32> {
        let rows = OPTIONAL.iter().filter(|(name, ..)| self.has(name));
        let all = CORE
            .iter()
            .chain(rows.flat_map(|(.., capabilities)| *capabilities));
        all.map(|capability| *capability as u32).collect()
    }
}
