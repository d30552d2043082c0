// Allocation, and buffers on DMA-BUFs.
#include "contract.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { SIZE = 1 << 20 };
static const ze_base_desc_t unknown_descriptor = {(ze_structure_type_t)0x7ffe};
static void *memory;

static uint64_t allocation_limit(void) {
    ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ZE(zeDeviceGetProperties(device, &properties));
    return properties.maxMemAllocSize;
}

static uint64_t memory_size(void) {
    ze_device_memory_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    ZE(zeDeviceGetMemoryProperties(device, &(uint32_t){1}, &properties));
    return properties.totalSize;
}

static char *imported(int fd) {
    ze_external_memory_import_fd_t import = import_of(fd, NULL);
    ZE(allocate(&import, 100, &memory));
    return memory;
}

// The one write that a device makes without a shader.
static bool device_can_write(char *target, int fd, off_t offset) {
    uint64_t stamp = 0;
    ZE(zeCommandListAppendWriteGlobalTimestamp(list, (uint64_t *)(target + offset), NULL, 0, NULL));
    ZE(zeCommandListAppendBarrier(list, new_event(0), 0, NULL));
    return run_list() == OK && pread(fd, &stamp, sizeof stamp, offset) == sizeof stamp && stamp;
}

static outcome an_empty_allocation(void) {
    return allocate(NULL, 0, &memory);
}

static outcome an_allocation_over_the_limit(void) {
    return allocate(NULL, allocation_limit() + 1, &memory);
}

static outcome an_allocation_over_the_limit_with_relaxed_limits(void) {
    ze_relaxed_allocation_limits_exp_desc_t relaxed = {
        ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
    // From Xe2 on, the limit is all of the memory already.
    return allocate(&relaxed, MIN(allocation_limit() + 1, memory_size()), &memory);
}

static outcome an_unknown_descriptor_on_an_allocation(void) {
    return allocate(&unknown_descriptor, SIZE, &memory);
}

static outcome freeing_memory_that_is_not_the_drivers(void) {
    return zeMemFree(context, malloc(1));
}

static outcome a_buffer_import_leaves_its_descriptor_open(void) {
    int fd = new_dma_buf(SIZE);
    imported(fd);
    return is_open(fd);
}

static outcome freeing_a_buffer_import_leaves_the_number_alone(void) {
    int fd = new_dma_buf(SIZE);
    char *buffer = imported(fd);
    REQUIRE(dup2(STDERR_FILENO, fd) == fd);
    ZE(zeMemFree(context, buffer));
    return is_open(fd);
}

static outcome a_refused_buffer_import_leaves_its_descriptor_open(void) {
    ze_external_memory_import_fd_t import = import_of(new_dma_buf(SIZE), &unknown_descriptor);
    REQUIRE(allocate(&import, SIZE, &memory) != OK);
    return is_open(import.fd);
}

static outcome importing_a_closed_descriptor(void) {
    ze_external_memory_import_fd_t import = import_of(999, NULL);
    return allocate(&import, SIZE, &memory);
}

static outcome an_import_spans_the_whole_dma_buf(void) {
    size_t size;
    ZE(zeMemGetAddressRange(context, imported(new_dma_buf(SIZE)), NULL, &size));
    return size >= SIZE;
}

static outcome an_import_aliases_its_dma_buf(void) {
    int fd = new_dma_buf(SIZE);
    return device_can_write(imported(dup(fd)), fd, SIZE - 64);
}

static outcome an_import_survives_the_freeing_of_its_twin(void) {
    int fd = new_dma_buf(SIZE);
    char *first = imported(dup(fd)), *second = imported(dup(fd));
    ZE(zeMemFree(context, first));
    return device_can_write(second, fd, 0);
}

// Sets `memory`.
static int exported(void) {
    ze_external_memory_export_desc_t exportable = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                                   .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
    ZE(allocate(&exportable, SIZE, &memory));
    ze_external_memory_export_fd_t export = {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
                                             .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
    ze_memory_allocation_properties_t properties = {ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
                                                    .pNext = &export};
    ZE(zeMemGetAllocProperties(context, memory, &properties, NULL));
    REQUIRE(is_open(export.fd));
    return export.fd;
}

static outcome the_device_says_that_it_exports_dma_bufs(void) {
    ze_device_external_memory_properties_t properties = {
        ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES};
    ZE(zeDeviceGetExternalMemoryProperties(device, &properties));
    return (properties.memoryAllocationExportTypes & ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF) != 0;
}

// The memory ends its file, which on the software device starts with a header.
static outcome an_export_aliases_its_allocation(void) {
    int fd = exported();
    off_t start = lseek(fd, 0, SEEK_END) - SIZE;
    return device_can_write((char *)memory - start, fd, start + 64);
}

static outcome freeing_exported_memory_leaves_its_descriptor_open(void) {
    int fd = exported();
    ZE(zeMemFree(context, memory));
    return is_open(fd);
}

const struct contract memory_contracts[] = {
    CHANGED(an_empty_allocation, UNRELIABLE, ERROR(UNSUPPORTED_SIZE)),
    ALWAYS(an_allocation_over_the_limit, ERROR(UNSUPPORTED_SIZE)),
    ALWAYS(an_allocation_over_the_limit_with_relaxed_limits, OK),
    ALWAYS(an_unknown_descriptor_on_an_allocation, ERROR(UNSUPPORTED_ENUMERATION)),
    ALWAYS(freeing_memory_that_is_not_the_drivers, ERROR(INVALID_ARGUMENT)),
    CHANGED(a_buffer_import_leaves_its_descriptor_open, true, false),
    ALWAYS(freeing_a_buffer_import_leaves_the_number_alone, true),
    ALWAYS(a_refused_buffer_import_leaves_its_descriptor_open, true),
    ALWAYS(importing_a_closed_descriptor, ERROR(INVALID_ARGUMENT)),
    ALWAYS(an_import_spans_the_whole_dma_buf, true),
    ALWAYS(an_import_aliases_its_dma_buf, true),
    CHANGED(an_import_survives_the_freeing_of_its_twin, false, true),
    ALWAYS(the_device_says_that_it_exports_dma_bufs, true),
    ALWAYS(an_export_aliases_its_allocation, true),
    CHANGED(freeing_exported_memory_leaves_its_descriptor_open, true, false),
    {0},
};
