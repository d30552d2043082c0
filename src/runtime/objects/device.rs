//! A device, and what it can do.

use super::{HandleType, Object, Ref};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, ensure};
use crate::ze::{self, sys::*};

pub struct Device {
    pub ze: &'static ze::Device,
}

impl HandleType for Device {
    const NAME: &'static str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    pub(super) fn new(ze: &'static ze::Device) -> Ref<Self> {
        Object::new(Self { ze })
    }

    pub fn vendor(&self) -> String {
        match self.ze.properties.core.vendorId {
            0x8086 => "Intel(R) Corporation".into(),
            other => format!("Vendor {other:#06x}"),
        }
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

    pub fn float_atomics(&self) -> ze::FloatAtomics {
        self.ze.features.float_atomics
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
