// The devices and their properties: those of a small integrated GPU.
#include "command.h"
#include <time.h>

struct _ze_device_handle_t devices[2] = {{0}, {1}};

// Clears a property structure, and sets the fields named.
#define DESCRIBE(out, ...) (*(out) = (__typeof__(*(out))){(out)->stype, (out)->pNext, __VA_ARGS__})

uint64_t host_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// The device's clock has an origin and a rate of its own, and wraps.
uint64_t device_ticks(unsigned bits) {
    return (host_nanoseconds() / TICK_NANOSECONDS + 0x9876543210) & ((1ull << bits) - 1);
}

ze_result_t give_count(uint32_t available, uint32_t *count, const void *out) {
    if (!out || !*count || *count > available)
        *count = available;
    return OK;
}

uint64_t max_allocation_size(void) { return MIN(4 * GIB - 8192, switches.memory / 2); }

static bool is_other_model(ze_device_handle_t device) {
    return switches.has_two_models && device->index == 1;
}

static ze_result_t get(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out) {
    ENTER(zeDeviceGet, FALLIBLE);
    give_count(switches.devices, count, out);
    for (uint32_t i = 0; out && i < *count; i++)
        out[i] = &devices[i];
    return OK;
}

static ze_result_t sub_devices(ze_device_handle_t device, uint32_t *count,
                               ze_device_handle_t *out) {
    ENTER(zeDeviceGetSubDevices, FALLIBLE);
    return give_count(0, count, out);
}

static ze_result_t properties(ze_device_handle_t device, ze_device_properties_t *out) {
    ENTER(zeDeviceGetProperties, FALLIBLE);
    bool in_hertz = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    DESCRIBE(out, .type = ZE_DEVICE_TYPE_GPU, .vendorId = 0x8086,
             .flags = ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, .coreClockRate = 1000,
             .maxMemAllocSize = max_allocation_size(), .maxHardwareContexts = 1 << 16,
             .numThreadsPerEU = 1, .physicalEUSimdWidth = 8,
             .numEUsPerSubslice = sysconf(_SC_NPROCESSORS_ONLN), .numSubslicesPerSlice = 1,
             .numSlices = 1,
             .timerResolution = in_hertz ? 1000000000 / TICK_NANOSECONDS : TICK_NANOSECONDS,
             .timestampValidBits = TIMESTAMP_BITS,
             .kernelTimestampValidBits = KERNEL_TIMESTAMP_BITS, .uuid = {"softze"},
             .name = "Software Level Zero device");
    out->uuid.id[ZE_MAX_DEVICE_UUID_SIZE - 1] = device->index;
    if (is_other_model(device)) {
        out->deviceId = 1;
        out->flags = 0;
        strcpy(out->name, "Software Level Zero card");
    }
    return OK;
}

static ze_result_t compute(ze_device_handle_t device, ze_device_compute_properties_t *out) {
    ENTER(zeDeviceGetComputeProperties, FALLIBLE);
    DESCRIBE(out, .maxTotalGroupSize = MAX_GROUP_SIZE, .maxGroupSizeX = MAX_GROUP_SIZE,
             .maxGroupSizeY = MAX_GROUP_SIZE, .maxGroupSizeZ = MAX_GROUP_SIZE,
             .maxGroupCountX = UINT32_MAX, .maxGroupCountY = UINT32_MAX,
             .maxGroupCountZ = UINT32_MAX, .maxSharedLocalMemory = MAX_LOCAL_MEMORY,
             .numSubGroupSizes = 5, .subGroupSizes = {4, 8, 16, 32, 64});
    return OK;
}

static ze_result_t module(ze_device_handle_t device, ze_device_module_properties_t *out) {
    ENTER(zeDeviceGetModuleProperties, FALLIBLE);
    ze_device_fp_flags_t basic = ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST;
    DESCRIBE(out, .spirvVersionSupported = ZE_MAKE_VERSION(1, (is_before(BUILD_26_27) ? 2 : 4)),
             .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
                      ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
             .fp16flags = basic, .fp32flags = basic | ZE_DEVICE_FP_FLAG_DENORM,
             .fp64flags = basic | ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO |
                          ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA,
             .maxArgumentsSize = MAX_ARGUMENTS_SIZE, .printfBufferSize = 1 << 20);
    ze_float_atomic_ext_properties_t *atomics =
        (void *)find_extension(out->pNext, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES);
    ze_device_fp_atomic_ext_flags_t all =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    if (atomics)
        DESCRIBE(atomics, .fp16Flags = all, .fp32Flags = all, .fp64Flags = all);
    return OK;
}

static ze_result_t queue_groups(ze_device_handle_t device, uint32_t *count,
                                ze_command_queue_group_properties_t *out) {
    ENTER(zeDeviceGetCommandQueueGroupProperties, FALLIBLE);
    if (out && *count)
        DESCRIBE(out,
                 .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                          ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
                 .maxMemoryFillPatternSize = SIZE_MAX, .numQueues = 1);
    return give_count(1, count, out);
}

static ze_result_t memory(ze_device_handle_t device, uint32_t *count,
                          ze_device_memory_properties_t *out) {
    ENTER(zeDeviceGetMemoryProperties, FALLIBLE);
    if (out && *count)
        DESCRIBE(out, .maxBusWidth = 64, .totalSize = switches.memory, .name = "DDR");
    return give_count(1, count, out);
}

static ze_result_t memory_access(ze_device_handle_t device,
                                 ze_device_memory_access_properties_t *out) {
    ENTER(zeDeviceGetMemoryAccessProperties, FALLIBLE);
    ze_memory_access_cap_flags_t can =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    DESCRIBE(out, .deviceAllocCapabilities = can,
             .hostAllocCapabilities = switches.lacks_host_atomics ? ZE_MEMORY_ACCESS_CAP_FLAG_RW : can,
             .sharedSingleDeviceAllocCapabilities = can);
    return OK;
}

static ze_result_t caches(ze_device_handle_t device, uint32_t *count,
                          ze_device_cache_properties_t *out) {
    ENTER(zeDeviceGetCacheProperties, FALLIBLE);
    if (out && *count)
        DESCRIBE(out, .cacheSize = 1 << 20);
    return give_count(1, count, out);
}

static ze_result_t images(ze_device_handle_t device, ze_device_image_properties_t *out) {
    ENTER(zeDeviceGetImageProperties, FALLIBLE);
    DESCRIBE(out, .maxImageDims1D = MAX_IMAGE_2D, .maxImageDims2D = MAX_IMAGE_2D,
             .maxImageDims3D = MAX_IMAGE_3D, .maxImageBufferSize = MAX_IMAGE_BUFFER,
             .maxImageArraySlices = MAX_IMAGE_LAYERS, .maxSamplers = 16, .maxReadImageArgs = 128,
             .maxWriteImageArgs = 128);
    if (is_other_model(device))
        out->maxImageDims3D /= 2;
    return OK;
}

// Intel's driver reports no image import either, though it works.
static ze_result_t external_memory(ze_device_handle_t device,
                                   ze_device_external_memory_properties_t *out) {
    ENTER(zeDeviceGetExternalMemoryProperties, FALLIBLE);
    DESCRIBE(out, .memoryAllocationImportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
             .memoryAllocationExportTypes =
                 switches.export == NO_EXPORT ? 0 : ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF);
    return OK;
}

// llvmpipe reports 0000:00:00.0, as the first device does by default.
static ze_result_t pci(ze_device_handle_t device, ze_pci_ext_properties_t *out) {
    ENTER(zeDevicePciGetPropertiesExt, FALLIBLE);
    DESCRIBE(out, .address = switches.pci, .maxSpeed = {-1, -1, -1});
    out->address.bus ^= device->index;
    return OK;
}

static ze_result_t can_access_peer(ze_device_handle_t device, ze_device_handle_t peer,
                                   ze_bool_t *out) {
    ENTER(zeDeviceCanAccessPeer, FALLIBLE);
    *out = true;
    return OK;
}

static ze_result_t status(ze_device_handle_t device) {
    ENTER(zeDeviceGetStatus, WAITS);
    return device_lost ? FAILURE(DEVICE_LOST) : OK;
}

static ze_result_t timestamps(ze_device_handle_t device, uint64_t *host, uint64_t *ticks) {
    ENTER(zeDeviceGetGlobalTimestamps, FALLIBLE);
    *ticks = device_ticks(TIMESTAMP_BITS);
    *host = host_nanoseconds();
    return OK;
}

TABLE(Device, device) {
    table->pfnGet = get;
    table->pfnGetSubDevices = sub_devices;
    table->pfnGetProperties = properties;
    table->pfnGetComputeProperties = compute;
    table->pfnGetModuleProperties = module;
    table->pfnGetCommandQueueGroupProperties = queue_groups;
    table->pfnGetMemoryProperties = memory;
    table->pfnGetMemoryAccessProperties = memory_access;
    table->pfnGetCacheProperties = caches;
    table->pfnGetImageProperties = images;
    table->pfnGetExternalMemoryProperties = external_memory;
    table->pfnPciGetPropertiesExt = pci;
    table->pfnCanAccessPeer = can_access_peer;
    table->pfnGetStatus = status;
    table->pfnGetGlobalTimestamps = timestamps;
    return OK;
}
