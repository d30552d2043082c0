//! A device, and the optional parts of OpenCL that it can do.

use super::memory::UsmKind;
use super::{HandleType, Object, Ref};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, ensure};
use crate::ze::{self, sys::*};

/// A name and its version.
pub type Extension = (&'static str, cl_version);

pub struct Device {
    pub ze: &'static ze::Device,
}

impl HandleType for Device {
    const NAME: &'static str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

type Ability = fn(&Device) -> bool;

const ALWAYS: Ability = |_| true;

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
    (
        "cl_khr_image2d_from_buffer",
        Device::has_images_from_buffers,
    ),
    ("cl_khr_il_program", ALWAYS),
    ("cl_khr_create_command_queue", ALWAYS),
    ("cl_khr_extended_versioning", ALWAYS),
    ("cl_khr_device_uuid", ALWAYS),
    ("cl_khr_pci_bus_info", |device| {
        device.ze.properties.pci.is_some()
    }),
    ("cl_khr_external_memory", Device::imports_dma_buf),
    ("cl_khr_external_memory_dma_buf", Device::imports_dma_buf),
    ("cl_intel_unified_shared_memory", |device| {
        device.has_usm(UsmKind::Device)
    }),
];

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
];

impl Device {
    pub(super) fn new(ze: &'static ze::Device) -> Ref<Self> {
        Object::new(Self { ze })
    }

    pub fn extensions(&self) -> Vec<Extension> {
        let version = |name| match name {
            "cl_khr_external_memory" => make_version(1, 0, 1),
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

    /// The optional features of OpenCL C 3.0.
    pub fn features(&self) -> Vec<Extension> {
        self.those_of(FEATURES)
            .map(|name| (name, make_version(3, 0, 0)))
            .collect()
    }

    fn those_of(&self, table: &'static [(&str, Ability)]) -> impl Iterator<Item = &'static str> {
        table
            .iter()
            .filter(|(_, has)| has(self))
            .map(|(name, _)| *name)
    }

    /// The versions of SPIR-V that the driver takes, oldest first.
    pub fn il_versions(&self) -> Vec<cl_version> {
        (0..=self.ze.newest_spirv_minor())
            .map(|minor| make_version(1, minor, 0))
            .collect()
    }

    pub fn has_images(&self) -> bool {
        self.ze.has_images()
    }

    pub fn has_images_from_buffers(&self) -> bool {
        self.ze.takes_pitched(ZE_IMAGE_TYPE_2D).unwrap_or(false)
    }

    pub fn has_fp16(&self) -> bool {
        self.has_module_flag(ZE_DEVICE_MODULE_FLAG_FP16)
    }

    pub fn has_fp64(&self) -> bool {
        self.has_module_flag(ZE_DEVICE_MODULE_FLAG_FP64)
    }

    /// Whether it can round a `float`'s division and square root correctly.
    pub fn rounds_division(&self) -> bool {
        self.ze.properties.module.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT != 0
    }

    pub fn has_int64_atomics(&self) -> bool {
        self.has_module_flag(ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS)
    }

    pub fn has_sub_groups(&self) -> bool {
        !self.sub_group_sizes().is_empty()
    }

    pub fn imports_dma_buf(&self) -> bool {
        self.ze.properties.imports_dma_buf
    }

    pub fn sub_group_sizes(&self) -> &[u32] {
        let compute = &self.ze.properties.compute;
        compute
            .subGroupSizes
            .get(..compute.numSubGroupSizes as usize)
            .unwrap_or(&compute.subGroupSizes)
    }

    /// The largest image of a `CL_MEM_OBJECT_IMAGE*` type, as an OpenCL region.
    pub fn max_image_size(&self, kind: cl_mem_object_type) -> [usize; 3] {
        let limits = &self.ze.properties.image;
        let [line, plane, volume, layers] = [
            limits.maxImageDims1D,
            limits.maxImageDims2D,
            limits.maxImageDims3D,
            limits.maxImageArraySlices,
        ]
        .map(|limit| limit as usize);
        match kind {
            CL_MEM_OBJECT_IMAGE1D_BUFFER
                if self.ze.takes_pitched(ZE_IMAGE_TYPE_BUFFER).unwrap_or(false) =>
            {
                [limits.maxImageBufferSize as usize, 1, 1]
            }
            CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => [line.min(plane), 1, 1],
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [line.min(plane), layers, 1],
            CL_MEM_OBJECT_IMAGE2D => [plane, plane, 1],
            CL_MEM_OBJECT_IMAGE2D_ARRAY => [plane, plane, layers],
            _ => [volume; 3],
        }
    }

    pub fn check_image_size(&self, shape: &ImageShape) -> Result<()> {
        let limit = self.max_image_size(shape.kind);
        ensure!(
            shape
                .size
                .iter()
                .zip(limit)
                .all(|(size, limit)| (1..=limit).contains(size)),
            CL_INVALID_IMAGE_SIZE,
            "the image is {:?}, and the device takes from 1 to {limit:?}",
            shape.size
        );
        Ok(())
    }

    fn has_module_flag(&self, flag: u32) -> bool {
        self.ze.properties.module.flags & flag != 0
    }
}
