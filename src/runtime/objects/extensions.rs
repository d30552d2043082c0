//! The extensions, the features of OpenCL C and the version, and what a device needs for each.

use super::Device;
use super::memory::UsmKind;
use crate::cl::sys::*;
use crate::compiler;
use crate::ze::sys::{
    ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD as GLOBAL_ADD,
    ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE as GLOBAL_LOAD_STORE,
    ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX as GLOBAL_MIN_MAX,
    ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD as LOCAL_ADD,
    ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE as LOCAL_LOAD_STORE,
    ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX as LOCAL_MIN_MAX,
};

/// A name and its version.
pub type Extension = (&'static str, cl_version);

type Ability = fn(&Device) -> bool;

const ALWAYS: Ability = |_| true;
const INTEL: Ability = |d| d.ze.features.intel_baseline;
const SUB_GROUPS: Ability = |d| INTEL(d) && d.has_sub_groups();
// The front end of 22.43 writes `dot` of integers as that of floats, which has no unsigned form.
const DOT_PRODUCTS: Ability = |d| d.ze.features.dot_products && compiler::is_at_least([24, 35]);
// It leaves these functions to a back end that does not know them.
const SPLIT_BARRIER: Ability = |d| INTEL(d) && compiler::is_at_least([24, 35]);
// It lacks the functions of these, and has those of all the others.
const ROTATE: Ability =
    |d| SUB_GROUPS(d) && d.ze.features.sub_group_rotate && compiler::is_at_least([26, 27]);
const XE_HPC: Ability = |d| d.ze.features.xe_hpc_instructions && compiler::is_at_least([24, 31]);

/// With sharing's, the names must fit in 2047 bytes: gr-fosphor rejects a longer string.
#[rustfmt::skip]
const EXTENSIONS: &[(&str, Ability)] = &[
    ("cl_khr_icd", ALWAYS),
    ("cl_khr_byte_addressable_store", ALWAYS),
    ("cl_khr_global_int32_base_atomics", ALWAYS),
    ("cl_khr_global_int32_extended_atomics", ALWAYS),
    ("cl_khr_local_int32_base_atomics", ALWAYS),
    ("cl_khr_local_int32_extended_atomics", ALWAYS),
    ("cl_khr_int64_base_atomics", Device::has_int64_atomics),
    ("cl_khr_int64_extended_atomics", Device::has_int64_atomics),
    ("cl_khr_fp16", Device::has_fp16),
    ("cl_khr_fp64", Device::has_fp64),
    ("cl_khr_3d_image_writes", Device::has_images),
    ("cl_khr_depth_images", Device::has_images),
    ("cl_khr_image2d_from_buffer", Device::has_images_from_buffers),
    ("cl_khr_il_program", ALWAYS),
    ("cl_khr_create_command_queue", ALWAYS),
    ("cl_khr_extended_versioning", ALWAYS),
    ("cl_khr_device_uuid", ALWAYS),
    ("cl_khr_pci_bus_info", |d| d.ze.properties.pci.is_some()),
    ("cl_khr_external_memory", Device::imports_dma_buf),
    ("cl_khr_external_memory_dma_buf", Device::imports_dma_buf),
    ("cl_khr_priority_hints", ALWAYS),
    ("cl_khr_suggested_local_work_size", ALWAYS),
    ("cl_khr_subgroup_ballot", SUB_GROUPS),
    ("cl_khr_subgroup_clustered_reduce", SUB_GROUPS),
    ("cl_khr_subgroup_extended_types", SUB_GROUPS),
    ("cl_khr_subgroup_non_uniform_arithmetic", SUB_GROUPS),
    ("cl_khr_subgroup_non_uniform_vote", SUB_GROUPS),
    ("cl_khr_subgroup_rotate", ROTATE),
    ("cl_khr_subgroup_shuffle", SUB_GROUPS),
    ("cl_khr_subgroup_shuffle_relative", SUB_GROUPS),
    ("cl_khr_integer_dot_product", DOT_PRODUCTS),
    ("cl_khr_extended_bit_ops", |d| d.ze.features.bit_instructions),
    ("cl_khr_expect_assume", |d| d.ze.features.expect_assume),
    ("cl_khr_spirv_linkonce_odr", |d| d.ze.features.link_once),
    ("cl_khr_spirv_no_integer_wrap_decoration", INTEL),
    ("cl_khr_spirv_queries", ALWAYS),
    ("cl_ext_float_atomics", |d| d.float_atomics().single != 0),
    ("cl_intel_unified_shared_memory", |d| d.has_usm(UsmKind::Device)),
    ("cl_intel_mem_force_host_memory", |d| d.has_usm(UsmKind::Host)),
    ("cl_intel_device_attribute_query", INTEL),
    ("cl_intel_split_work_group_barrier", SPLIT_BARRIER),
    ("cl_intel_subgroups", SUB_GROUPS),
    ("cl_intel_subgroups_char", SUB_GROUPS),
    ("cl_intel_subgroups_short", SUB_GROUPS),
    ("cl_intel_subgroups_long", SUB_GROUPS),
    ("cl_intel_required_subgroup_size", SUB_GROUPS),
    ("cl_intel_spirv_subgroups", SUB_GROUPS),
    ("cl_intel_subgroup_local_block_io", |d| SUB_GROUPS(d) && d.ze.features.local_block_io),
    ("cl_intel_bfloat16_conversions", |d| d.ze.features.dpas),
    ("cl_intel_subgroup_matrix_multiply_accumulate", |d| d.ze.features.dpas),
    ("cl_intel_subgroup_split_matrix_multiply_accumulate", |d| d.ze.features.split_dpas),
    ("cl_intel_subgroup_matrix_multiply_accumulate_tf32", XE_HPC),
    ("cl_intel_subgroup_2d_block_io", XE_HPC),
    ("cl_intel_subgroup_buffer_prefetch", XE_HPC),
];

#[rustfmt::skip]
const FEATURES: &[(&str, Ability)] = &[
    ("__opencl_c_int64", ALWAYS),
    ("__opencl_c_fp64", Device::has_fp64),
    ("__opencl_c_images", Device::has_images),
    ("__opencl_c_3d_image_writes", Device::has_images),
    ("__opencl_c_read_write_images", Device::has_images),
    ("__opencl_c_atomic_order_acq_rel", ALWAYS),
    ("__opencl_c_atomic_order_seq_cst", ALWAYS),
    ("__opencl_c_atomic_scope_device", ALWAYS),
    ("__opencl_c_generic_address_space", ALWAYS),
    ("__opencl_c_program_scope_global_variables", ALWAYS),
    ("__opencl_c_work_group_collective_functions", ALWAYS),
    ("__opencl_c_subgroups", Device::has_sub_groups),
    ("__opencl_c_integer_dot_product_input_4x8bit", DOT_PRODUCTS),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", DOT_PRODUCTS),
    ("__opencl_c_ext_fp16_global_atomic_load_store", |d| d.float_atomics().half & GLOBAL_LOAD_STORE != 0),
    ("__opencl_c_ext_fp16_local_atomic_load_store", |d| d.float_atomics().half & LOCAL_LOAD_STORE != 0),
    ("__opencl_c_ext_fp16_global_atomic_add", |d| d.float_atomics().half & GLOBAL_ADD != 0),
    ("__opencl_c_ext_fp16_local_atomic_add", |d| d.float_atomics().half & LOCAL_ADD != 0),
    ("__opencl_c_ext_fp16_global_atomic_min_max", |d| d.float_atomics().half & GLOBAL_MIN_MAX != 0),
    ("__opencl_c_ext_fp16_local_atomic_min_max", |d| d.float_atomics().half & LOCAL_MIN_MAX != 0),
    ("__opencl_c_ext_fp32_global_atomic_add", |d| d.float_atomics().single & GLOBAL_ADD != 0),
    ("__opencl_c_ext_fp32_local_atomic_add", |d| d.float_atomics().single & LOCAL_ADD != 0),
    ("__opencl_c_ext_fp32_global_atomic_min_max", |d| d.float_atomics().single & GLOBAL_MIN_MAX != 0),
    ("__opencl_c_ext_fp32_local_atomic_min_max", |d| d.float_atomics().single & LOCAL_MIN_MAX != 0),
    ("__opencl_c_ext_fp64_global_atomic_add", |d| d.float_atomics().double & GLOBAL_ADD != 0),
    ("__opencl_c_ext_fp64_local_atomic_add", |d| d.float_atomics().double & LOCAL_ADD != 0),
    ("__opencl_c_ext_fp64_global_atomic_min_max", |d| d.float_atomics().double & GLOBAL_MIN_MAX != 0),
    ("__opencl_c_ext_fp64_local_atomic_min_max", |d| d.float_atomics().double & LOCAL_MIN_MAX != 0),
];

/// What OpenCL 3.1 has taken into its core.
const CORE_OF_3_1: [&str; 9] = [
    "cl_khr_device_uuid",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_suggested_local_work_size",
];

impl Device {
    /// Whether it is an OpenCL 3.1 device, and not a 3.0 one.
    pub fn is_3_1(&self) -> bool {
        CORE_OF_3_1.iter().all(|name| self.has(name))
            && self.ze.newest_spirv_minor() >= 4
            && self.ze.features.prints_sizes
    }

    pub fn extensions(&self) -> Vec<Extension> {
        let version = |name| match name {
            "cl_khr_external_memory" => make_version(1, 0, 1),
            "cl_khr_integer_dot_product" => make_version(2, 0, 0),
            // From 1.1 any pointer may be a kernel's argument.
            "cl_intel_unified_shared_memory" if !self.ze.quirks.refuses_unknown_pointers => {
                make_version(1, 2, 0)
            }
            _ => make_version(1, 0, 0),
        };
        self.those_of(EXTENSIONS)
            .map(|name| (name, version(name)))
            .collect()
    }

    /// The optional features of OpenCL C.
    pub fn features(&self) -> Vec<Extension> {
        self.those_of(FEATURES)
            .map(|name| (name, make_version(3, 0, 0)))
            .collect()
    }

    /// Whether it has the extension or feature of this name.
    pub fn has(&self, wanted: &str) -> bool {
        let mut rows = EXTENSIONS.iter().chain(FEATURES);
        rows.any(|(name, has)| *name == wanted && has(self))
    }

    fn those_of(&self, table: &'static [(&str, Ability)]) -> impl Iterator<Item = &'static str> {
        table
            .iter()
            .filter(|(_, has)| has(self))
            .map(|(name, _)| *name)
    }
}
