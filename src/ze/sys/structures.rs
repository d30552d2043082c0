//! Structures, named as in `ze_api.h`. Enumerations and flags are `u32`.

use std::ffi::{c_char, c_int, c_void};

use super::*;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_driver_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub uuid: [u8; 16],
    pub driverVersion: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_driver_extension_properties_t {
    pub name: [c_char; 256],
    pub version: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub r#type: u32,
    pub vendorId: u32,
    pub deviceId: u32,
    pub flags: u32,
    pub subdeviceId: u32,
    pub coreClockRate: u32,
    pub maxMemAllocSize: u64,
    pub maxHardwareContexts: u32,
    pub maxCommandQueuePriority: u32,
    pub numThreadsPerEU: u32,
    pub physicalEUSimdWidth: u32,
    pub numEUsPerSubslice: u32,
    pub numSubslicesPerSlice: u32,
    pub numSlices: u32,
    pub timerResolution: u64,
    pub timestampValidBits: u32,
    pub kernelTimestampValidBits: u32,
    pub uuid: [u8; 16],
    pub name: [c_char; 256],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_compute_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub maxTotalGroupSize: u32,
    pub maxGroupSizeX: u32,
    pub maxGroupSizeY: u32,
    pub maxGroupSizeZ: u32,
    pub maxGroupCountX: u32,
    pub maxGroupCountY: u32,
    pub maxGroupCountZ: u32,
    pub maxSharedLocalMemory: u32,
    pub numSubGroupSizes: u32,
    pub subGroupSizes: [u32; 8],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_module_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub spirvVersionSupported: u32,
    pub flags: u32,
    pub fp16flags: u32,
    pub fp32flags: u32,
    pub fp64flags: u32,
    pub maxArgumentsSize: u32,
    pub printfBufferSize: u32,
    pub nativeKernelSupported: [u8; 16],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_float_atomic_ext_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub fp16Flags: u32,
    pub fp32Flags: u32,
    pub fp64Flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_command_queue_group_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub flags: u32,
    pub maxMemoryFillPatternSize: usize,
    pub numQueues: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_memory_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub flags: u32,
    pub maxClockRate: u32,
    pub maxBusWidth: u32,
    pub totalSize: u64,
    pub name: [c_char; 256],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_memory_access_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub hostAllocCapabilities: u32,
    pub deviceAllocCapabilities: u32,
    pub sharedSingleDeviceAllocCapabilities: u32,
    pub sharedCrossDeviceAllocCapabilities: u32,
    pub sharedSystemAllocCapabilities: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_cache_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub flags: u32,
    pub cacheSize: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_image_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub maxImageDims1D: u32,
    pub maxImageDims2D: u32,
    pub maxImageDims3D: u32,
    pub maxImageBufferSize: u64,
    pub maxImageArraySlices: u32,
    pub maxSamplers: u32,
    pub maxReadImageArgs: u32,
    pub maxWriteImageArgs: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_external_memory_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub memoryAllocationImportTypes: u32,
    pub memoryAllocationExportTypes: u32,
    pub imageImportTypes: u32,
    pub imageExportTypes: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_pci_address_ext_t {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_pci_speed_ext_t {
    pub genVersion: i32,
    pub width: i32,
    pub maxBandwidth: i64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_pci_ext_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub address: ze_pci_address_ext_t,
    pub maxSpeed: ze_pci_speed_ext_t,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_ip_version_ext_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub ipVersion: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_context_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_command_queue_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub ordinal: u32,
    pub index: u32,
    pub flags: u32,
    pub mode: u32,
    pub priority: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_command_list_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub commandQueueGroupOrdinal: u32,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_fence_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_copy_region_t {
    pub originX: u32,
    pub originY: u32,
    pub originZ: u32,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_image_region_t {
    pub originX: u32,
    pub originY: u32,
    pub originZ: u32,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_event_pool_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
    pub count: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_event_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub index: u32,
    pub signal: u32,
    pub wait: u32,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct ze_image_format_t {
    pub layout: u32,
    pub r#type: u32,
    pub x: u32,
    pub y: u32,
    pub z: u32,
    pub w: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_image_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
    pub r#type: u32,
    pub format: ze_image_format_t,
    pub width: u64,
    pub height: u32,
    pub depth: u32,
    pub arraylevels: u32,
    pub miplevels: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_image_pitched_exp_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub ptr: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_custom_pitch_exp_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub rowPitch: usize,
    pub slicePitch: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_srgb_ext_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub sRGB: u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_device_mem_alloc_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
    pub ordinal: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_external_memmap_sysmem_ext_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub pSystemMemory: *mut c_void,
    pub size: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_host_mem_alloc_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_memory_allocation_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub r#type: u32,
    pub id: u64,
    pub pageSize: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_external_memory_export_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_external_memory_export_fd_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
    pub fd: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_external_memory_import_fd_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
    pub fd: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_relaxed_allocation_limits_exp_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_kernel_preferred_group_size_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub preferredMultiple: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_module_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub format: u32,
    pub inputSize: usize,
    pub pInputModule: *const u8,
    pub pBuildFlags: *const c_char,
    pub pConstants: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_module_program_exp_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub count: u32,
    pub inputSizes: *const usize,
    pub pInputModules: *const *const u8,
    pub pBuildFlags: *const *const c_char,
    pub pConstants: *const *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_kernel_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub flags: u32,
    pub pKernelName: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_kernel_properties_t {
    pub stype: u32,
    pub pNext: *mut c_void,
    pub numKernelArgs: u32,
    pub requiredGroupSizeX: u32,
    pub requiredGroupSizeY: u32,
    pub requiredGroupSizeZ: u32,
    pub requiredNumSubGroups: u32,
    pub requiredSubgroupSize: u32,
    pub maxSubgroupSize: u32,
    pub maxNumSubgroups: u32,
    pub localMemSize: u32,
    pub privateMemSize: u32,
    pub spillMemSize: u32,
    pub uuid: [u8; 32],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_group_count_t {
    pub groupCountX: u32,
    pub groupCountY: u32,
    pub groupCountZ: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ze_sampler_desc_t {
    pub stype: u32,
    pub pNext: *const c_void,
    pub addressMode: u32,
    pub filterMode: u32,
    pub isNormalized: u8,
}

tagged! {
    ze_driver_properties_t = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES;
    ze_device_properties_t = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
    ze_device_compute_properties_t = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES;
    ze_device_module_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES;
    ze_float_atomic_ext_properties_t = ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES;
    ze_command_queue_group_properties_t = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
    ze_device_memory_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES;
    ze_device_memory_access_properties_t = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES;
    ze_device_cache_properties_t = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES;
    ze_device_image_properties_t = ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES;
    ze_device_external_memory_properties_t = ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES;
    ze_pci_ext_properties_t = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES;
    ze_device_ip_version_ext_t = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT;
    ze_context_desc_t = ZE_STRUCTURE_TYPE_CONTEXT_DESC;
    ze_command_queue_desc_t = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
    ze_command_list_desc_t = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC;
    ze_fence_desc_t = ZE_STRUCTURE_TYPE_FENCE_DESC;
    ze_event_pool_desc_t = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC;
    ze_event_desc_t = ZE_STRUCTURE_TYPE_EVENT_DESC;
    ze_image_desc_t = ZE_STRUCTURE_TYPE_IMAGE_DESC;
    ze_image_pitched_exp_desc_t = ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC;
    ze_custom_pitch_exp_desc_t = ZE_STRUCTURE_TYPE_CUSTOM_PITCH_EXP_DESC;
    ze_srgb_ext_desc_t = ZE_STRUCTURE_TYPE_SRGB_EXT_DESC;
    ze_device_mem_alloc_desc_t = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
    ze_external_memmap_sysmem_ext_desc_t = ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC;
    ze_host_mem_alloc_desc_t = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
    ze_memory_allocation_properties_t = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES;
    ze_external_memory_export_desc_t = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC;
    ze_external_memory_export_fd_t = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD;
    ze_external_memory_import_fd_t = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD;
    ze_relaxed_allocation_limits_exp_desc_t = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC;
    ze_module_desc_t = ZE_STRUCTURE_TYPE_MODULE_DESC;
    ze_module_program_exp_desc_t = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC;
    ze_kernel_desc_t = ZE_STRUCTURE_TYPE_KERNEL_DESC;
    ze_kernel_properties_t = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES;
    ze_kernel_preferred_group_size_properties_t =
        ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES;
    ze_sampler_desc_t = ZE_STRUCTURE_TYPE_SAMPLER_DESC;
}
