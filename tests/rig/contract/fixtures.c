// What several groups of cases start from.
#include "contract.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

ze_result_t run_list(void) {
    ZE(zeCommandListClose(list));
    ze_result_t result = zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL);
    if (result == OK)
        result = zeCommandQueueSynchronize(queue, UINT64_MAX);
    ZE(zeCommandListReset(list));
    return result;
}

ze_result_t allocate(const void *chain, size_t size, void **memory) {
    ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, chain};
    return zeMemAllocDevice(context, &desc, size, 0, device, memory);
}

void *device_memory(size_t size) {
    void *memory;
    ZE(allocate(NULL, size, &memory));
    return memory;
}

ze_event_handle_t new_event(ze_event_pool_flags_t flags) {
    ze_event_pool_handle_t pool;
    ze_event_pool_desc_t pool_desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1,
                                      .flags = flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE};
    ZE(zeEventPoolCreate(context, &pool_desc, 1, &device, &pool));
    ze_event_handle_t event;
    ze_event_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_DESC, .signal = ZE_EVENT_SCOPE_FLAG_HOST};
    ZE(zeEventCreate(pool, &desc, &event));
    return event;
}

int new_dma_buf(size_t size) {
    int fd = memfd_create("contract", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && ftruncate(fd, size) == 0);
    // High enough that no descriptor of the driver's takes its number once it is closed.
    return fcntl(fd, F_DUPFD_CLOEXEC, 900);
}

bool is_open(int fd) {
    return fcntl(fd, F_GETFD) >= 0;
}

ze_external_memory_import_fd_t import_of(int fd, const void *next) {
    return (ze_external_memory_import_fd_t){ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, next,
                                            ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF, fd};
}
