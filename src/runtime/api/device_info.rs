//! `clGetDeviceInfo`. Each function answers one topic, and hands other queries to the next.

use super::arguments::{answer_names, answer_versions};
use super::extension_info;
use super::platform::{platform_of, version_number, version_text};
use crate::cl::sys::*;
use crate::cl::{Info, Result};
use crate::runtime::objects::{Device, Object, Queue};
use crate::ze::{Memory, sys::*};

/// What image rows in a buffer are aligned to, in texels.
pub(super) const IMAGE_ALIGNMENT: usize = 4;

pub(super) const CACHE_LINE: usize = 64;

pub unsafe fn get_device_info(
    device: cl_device_id,
    name: cl_device_info,
    info: Info,
) -> Result<()> {
    identity(Object::<Device>::get(device)?, name, info)
}

fn identity(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let properties = &device.ze.properties;
    match (name, properties.pci) {
        (CL_DEVICE_TYPE, _) => info.value(CL_DEVICE_TYPE_GPU),
        (CL_DEVICE_NAME, _) => info.text(&properties.name),
        (CL_DEVICE_VENDOR_ID, _) => info.value(properties.core.vendorId),
        (CL_DEVICE_VENDOR, _) => info.text(device.vendor()),
        (CL_DRIVER_VERSION, _) => info.text(format!(
            "{} (Level Zero driver {})",
            env!("CARGO_PKG_VERSION"),
            device.ze.driver.version_text()
        )),
        (CL_DEVICE_PROFILE, _) => info.text("FULL_PROFILE"),
        (CL_DEVICE_VERSION, _) => info.text(version_text(device.is_3_1())),
        (CL_DEVICE_NUMERIC_VERSION, _) => info.value(version_number(device.is_3_1())),
        // The form that the specification asks for, of a date that no submission has.
        (CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, _) => info.text("v0000-01-01-00"),
        (CL_DEVICE_PLATFORM, _) => info.value(platform_of(std::ptr::null_mut())?.handle()),
        (CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE, _) => info.flag(true),
        (CL_DEVICE_EXTENSIONS, _) => answer_names(info, &device.extensions()),
        (CL_DEVICE_EXTENSIONS_WITH_VERSION, _) => answer_versions(info, &device.extensions()),
        (CL_DEVICE_UUID_KHR, _) => info.value(properties.core.uuid),
        // The driver's own changes with every process.
        (CL_DRIVER_UUID_KHR, _) => info.slice(&[
            *b"zegl",
            *b"ass ",
            *b"on 0",
            device.ze.driver.version.to_be_bytes(),
        ]),
        (CL_DEVICE_LUID_VALID_KHR, _) => info.flag(false),
        (CL_DEVICE_LUID_KHR, _) => info.value([0u8; CL_LUID_SIZE_KHR]),
        (CL_DEVICE_NODE_MASK_KHR, _) => info.value::<cl_uint>(0),
        (CL_DEVICE_PCI_BUS_INFO_KHR, Some(pci)) => {
            info.value([pci.domain, pci.bus, pci.device, pci.function])
        }
        (CL_DEVICE_REFERENCE_COUNT, _) => info.value::<cl_uint>(1),
        _ => execution(device, name, info),
    }
}

fn execution(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let properties = &device.ze.properties;
    let (core, compute) = (&properties.core, &properties.compute);
    let narrowest = device.sub_group_sizes().iter().min();
    match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => {
            info.value((core.numSlices * core.numSubslicesPerSlice * core.numEUsPerSubslice).max(1))
        }
        CL_DEVICE_MAX_CLOCK_FREQUENCY => info.value(core.coreClockRate),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => info.value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => info.value(
            [
                compute.maxGroupSizeX,
                compute.maxGroupSizeY,
                compute.maxGroupSizeZ,
            ]
            .map(|size| size as usize),
        ),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => info.value(compute.maxTotalGroupSize as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            info.value(*device.sub_group_sizes().iter().max().unwrap_or(&1) as usize)
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => info.value(
            narrowest
                .and_then(|size| compute.maxTotalGroupSize.checked_div(*size))
                .unwrap_or(0),
        ),
        CL_DEVICE_MAX_PARAMETER_SIZE => info.value(properties.module.maxArgumentsSize as usize),
        CL_DEVICE_PRINTF_BUFFER_SIZE => info.value(properties.module.printfBufferSize as usize),
        CL_DEVICE_EXECUTION_CAPABILITIES => info.value(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => info.value(Queue::SUPPORTED_FLAGS),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            info.value(properties.nanoseconds_per_tick.ceil() as usize)
        }
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => info.flag(true),
        _ => language(device, name, info),
    }
}

fn language(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    const ORDERS: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST;
    const ATOMICS: cl_bitfield =
        ORDERS | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    let il = || device.il_versions().into_iter();
    match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            info.flag(crate::compiler::is_available())
        }
        CL_DEVICE_OPENCL_C_VERSION => info.text("OpenCL C 1.2 "),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => info.value(make_version(1, 2, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = [(1, 0), (1, 1), (1, 2), (3, 0)].into_iter();
            let entries = (versions.chain(device.is_3_1().then_some((3, 1))))
                .map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0)));
            answer_versions(info, &entries.collect::<Vec<_>>())
        }
        CL_DEVICE_OPENCL_C_FEATURES => answer_versions(info, &device.features()),
        CL_DEVICE_IL_VERSION => {
            let name = |version| {
                format!(
                    "SPIR-V_{}.{}",
                    version_major(version),
                    version_minor(version)
                )
            };
            info.text(il().map(name).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => answer_versions(
            info,
            &il().map(|version| ("SPIR-V", version)).collect::<Vec<_>>(),
        ),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => info.value(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            info.value(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => info.flag(true),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            info.value::<usize>(64 << 10)
        }
        _ => arithmetic(device, name, info),
    }
}

fn arithmetic(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let module = &device.ze.properties.module;
    // As many lanes as fill 16 bytes, or none for a type that the device lacks.
    let width = |bytes: cl_uint, has_type: bool| info.value(cl_uint::from(has_type) * 16 / bytes);
    match name {
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => {
            width(1, true)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => {
            width(2, true)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            width(2, device.has_fp16())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT => width(4, true),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => info.value::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            info.value(cl_uint::from(device.has_fp64()))
        }
        CL_DEVICE_SINGLE_FP_CONFIG => info.value(float_config(module.fp32flags)),
        CL_DEVICE_DOUBLE_FP_CONFIG if !device.has_fp64() => info.value::<cl_device_fp_config>(0),
        CL_DEVICE_DOUBLE_FP_CONFIG => info.value(float_config(
            module.fp64flags & !ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
        )),
        CL_DEVICE_HALF_FP_CONFIG if device.has_fp16() => info.value(float_config(
            module.fp16flags & !ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
        )),
        _ => memory(device, name, info),
    }
}

fn float_config(flags: u32) -> cl_device_fp_config {
    const FLAGS: [(u32, cl_device_fp_config); 8] = [
        (ZE_DEVICE_FP_FLAG_DENORM, CL_FP_DENORM),
        (ZE_DEVICE_FP_FLAG_INF_NAN, CL_FP_INF_NAN),
        (ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST, CL_FP_ROUND_TO_NEAREST),
        (ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO, CL_FP_ROUND_TO_ZERO),
        (ZE_DEVICE_FP_FLAG_ROUND_TO_INF, CL_FP_ROUND_TO_INF),
        (ZE_DEVICE_FP_FLAG_FMA, CL_FP_FMA),
        (
            ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
            CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        ),
        (ZE_DEVICE_FP_FLAG_SOFT_FLOAT, CL_FP_SOFT_FLOAT),
    ];
    translated(flags, &FLAGS)
}

/// OpenCL's bits for Level Zero's `flags`, by a table of pairs.
pub(super) fn translated(flags: u32, table: &[(u32, cl_bitfield)]) -> cl_bitfield {
    let set = table.iter().filter(|(flag, _)| flags & flag != 0);
    set.map(|(_, bit)| bit).sum()
}

fn memory(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let properties = &device.ze.properties;
    let has_flag = |flag| info.flag(properties.core.flags & flag != 0);
    match name {
        CL_DEVICE_ADDRESS_BITS => info.value::<cl_uint>(64),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.value(CACHE_LINE as cl_uint),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.value(properties.memory_size),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => info.value(properties.max_allocation),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => info.value(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => info.value(properties.cache_size),
        // Constant memory is global memory, and Level Zero names no limits of its own for it.
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => info.value(properties.core.maxMemAllocSize),
        CL_DEVICE_MAX_CONSTANT_ARGS => info.value::<cl_uint>(8),
        CL_DEVICE_LOCAL_MEM_TYPE => info.value(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => {
            info.value(cl_ulong::from(properties.compute.maxSharedLocalMemory))
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => info.value(8 * Memory::ALIGNMENT as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => info.value(Memory::ALIGNMENT as cl_uint),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => has_flag(ZE_DEVICE_PROPERTY_FLAG_ECC),
        CL_DEVICE_HOST_UNIFIED_MEMORY => has_flag(ZE_DEVICE_PROPERTY_FLAG_INTEGRATED),
        CL_DEVICE_SVM_CAPABILITIES => info.value(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
        | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR
            if device.imports_dma_buf() =>
        {
            info.value(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
        }
        _ => images(device, name, info),
    }
}

fn images(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    let limits = &device.ze.properties.image;
    let size = |kind, axis: usize| info.value(device.max_image_size(kind)[axis]);
    match name {
        CL_DEVICE_IMAGE_SUPPORT => info.flag(device.has_images()),
        CL_DEVICE_MAX_SAMPLERS => info.value(limits.maxSamplers),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => info.value(limits.maxReadImageArgs),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            info.value(limits.maxWriteImageArgs)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            size(CL_MEM_OBJECT_IMAGE2D, 0)
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => size(CL_MEM_OBJECT_IMAGE3D, 0),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(CL_MEM_OBJECT_IMAGE1D_BUFFER, 0),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(CL_MEM_OBJECT_IMAGE2D_ARRAY, 2),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            info.value(cl_uint::from(device.has_images_from_buffers()) * IMAGE_ALIGNMENT as cl_uint)
        }
        _ => absent(device, name, info),
    }
}

/// Optional features that no device has, and preferences that none has.
fn absent(device: &Device, name: cl_device_info, info: Info) -> Result<()> {
    match name {
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => info.value::<cl_uint>(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => info.value::<cl_bitfield>(0),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => info.value::<usize>(0),
        CL_DEVICE_PARTITION_TYPE | CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => info.slice::<u8>(&[]),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => info.flag(true),
        CL_DEVICE_BUILT_IN_KERNELS => info.text(""),
        _ => extension_info::answer(device, name, info),
    }
}
