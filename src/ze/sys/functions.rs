//! The loader's functions, named as in `ze_api.h`.

use std::ffi::{c_char, c_void};

use super::*;

macro_rules! functions {
    ($($name:ident($($Arg:ty),*);)*) => {
        /// A slot is empty if the loader is older than the function.
        pub struct Functions {
            $(pub $name: Option<unsafe extern "C" fn($($Arg),*) -> u32>,)*
        }

        impl Functions {
            /// # Safety
            /// `loader` is a Level Zero loader, and is never closed.
            pub unsafe fn resolve(loader: &libloading::Library) -> Self {
                // SAFETY: each type is the one that the header gives the name.
                unsafe { Self { $($name: loader.get(stringify!($name).as_bytes()).ok().map(|f| *f),)* } }
            }
        }
    };
}

functions! {
    zeInit(u32);
    zeDriverGet(*mut u32, *mut Handle);
    zeDriverGetApiVersion(Handle, *mut u32);
    zeDriverGetProperties(Handle, *mut ze_driver_properties_t);
    zeDriverGetExtensionProperties(Handle, *mut u32, *mut ze_driver_extension_properties_t);
    zeDeviceGet(Handle, *mut u32, *mut Handle);
    zeDeviceGetProperties(Handle, *mut ze_device_properties_t);
    zeDeviceGetComputeProperties(Handle, *mut ze_device_compute_properties_t);
    zeDeviceGetModuleProperties(Handle, *mut ze_device_module_properties_t);
    zeDeviceGetCommandQueueGroupProperties(Handle, *mut u32,
        *mut ze_command_queue_group_properties_t);
    zeDeviceGetMemoryProperties(Handle, *mut u32, *mut ze_device_memory_properties_t);
    zeDeviceGetMemoryAccessProperties(Handle, *mut ze_device_memory_access_properties_t);
    zeDeviceGetCacheProperties(Handle, *mut u32, *mut ze_device_cache_properties_t);
    zeDeviceGetImageProperties(Handle, *mut ze_device_image_properties_t);
    zeDeviceGetExternalMemoryProperties(Handle, *mut ze_device_external_memory_properties_t);
    zeDevicePciGetPropertiesExt(Handle, *mut ze_pci_ext_properties_t);
    zeDeviceGetGlobalTimestamps(Handle, *mut u64, *mut u64);
    zeContextCreate(Handle, *const ze_context_desc_t, *mut Handle);
    zeContextDestroy(Handle);
    zeCommandQueueCreate(Handle, Handle, *const ze_command_queue_desc_t, *mut Handle);
    zeCommandQueueDestroy(Handle);
    zeCommandQueueExecuteCommandLists(Handle, u32, *mut Handle, Handle);
    zeCommandQueueSynchronize(Handle, u64);
    zeCommandListCreate(Handle, Handle, *const ze_command_list_desc_t, *mut Handle);
    zeCommandListCreateImmediate(Handle, Handle, *const ze_command_queue_desc_t, *mut Handle);
    zeCommandListDestroy(Handle);
    zeCommandListClose(Handle);
    zeCommandListReset(Handle);
    zeCommandListHostSynchronize(Handle, u64);
    zeCommandListAppendBarrier(Handle, Handle, u32, *mut Handle);
    zeCommandListAppendWaitOnEvents(Handle, u32, *mut Handle);
    zeCommandListAppendWriteGlobalTimestamp(Handle, *mut u64, Handle, u32, *mut Handle);
    zeCommandListAppendMemoryCopy(Handle, *mut c_void, *const c_void, usize, Handle, u32,
        *mut Handle);
    zeCommandListAppendMemoryCopyRegion(Handle, *mut c_void, *const ze_copy_region_t, u32, u32,
        *const c_void, *const ze_copy_region_t, u32, u32, Handle, u32, *mut Handle);
    zeCommandListAppendMemoryFill(Handle, *mut c_void, *const c_void, usize, usize, Handle, u32,
        *mut Handle);
    zeCommandListAppendImageCopyRegion(Handle, Handle, Handle, *const ze_image_region_t,
        *const ze_image_region_t, Handle, u32, *mut Handle);
    zeCommandListAppendImageCopyToMemory(Handle, *mut c_void, Handle, *const ze_image_region_t,
        Handle, u32, *mut Handle);
    zeCommandListAppendImageCopyFromMemory(Handle, Handle, *const c_void, *const ze_image_region_t,
        Handle, u32, *mut Handle);
    zeCommandListAppendLaunchKernel(Handle, Handle, *const ze_group_count_t, Handle, u32,
        *mut Handle);
    zeFenceCreate(Handle, *const ze_fence_desc_t, *mut Handle);
    zeFenceDestroy(Handle);
    zeFenceQueryStatus(Handle);
    zeFenceReset(Handle);
    zeEventPoolCreate(Handle, *const ze_event_pool_desc_t, u32, *mut Handle, *mut Handle);
    zeEventPoolDestroy(Handle);
    zeEventCreate(Handle, *const ze_event_desc_t, *mut Handle);
    zeEventDestroy(Handle);
    zeEventHostSynchronize(Handle, u64);
    zeEventHostReset(Handle);
    zeMemAllocDevice(Handle, *const ze_device_mem_alloc_desc_t, usize, usize, Handle,
        *mut *mut c_void);
    zeMemAllocHost(Handle, *const ze_host_mem_alloc_desc_t, usize, usize, *mut *mut c_void);
    zeMemAllocShared(Handle, *const ze_device_mem_alloc_desc_t, *const ze_host_mem_alloc_desc_t,
        usize, usize, Handle, *mut *mut c_void);
    zeMemGetAllocProperties(Handle, *const c_void, *mut ze_memory_allocation_properties_t,
        *mut Handle);
    zeMemFree(Handle, *mut c_void);
    zeImageCreate(Handle, Handle, *const ze_image_desc_t, *mut Handle);
    zeImageDestroy(Handle);
    zeSamplerCreate(Handle, Handle, *const ze_sampler_desc_t, *mut Handle);
    zeSamplerDestroy(Handle);
    zeModuleCreate(Handle, Handle, *const ze_module_desc_t, *mut Handle, *mut Handle);
    zeModuleDestroy(Handle);
    zeModuleGetNativeBinary(Handle, *mut usize, *mut u8);
    zeModuleBuildLogGetString(Handle, *mut usize, *mut c_char);
    zeModuleBuildLogDestroy(Handle);
    zeKernelCreate(Handle, *const ze_kernel_desc_t, *mut Handle);
    zeKernelDestroy(Handle);
    zeKernelGetProperties(Handle, *mut ze_kernel_properties_t);
    zeKernelSetArgumentValue(Handle, u32, usize, *const c_void);
    zeKernelSetGroupSize(Handle, u32, u32, u32);
    zeKernelSetGlobalOffsetExp(Handle, u32, u32, u32);
    zeKernelSetIndirectAccess(Handle, u32);
}
