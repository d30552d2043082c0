// Memory imported from a DMA-BUF, and the cache that SOFTZE_CACHE puts before it.
#include "memory.h"
#include <sys/mman.h>
#include <sys/stat.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, allocation) imports;

// The whole object is mapped, whatever size was asked for.
ze_result_t import_allocation(const ze_external_memory_import_fd_t *import,
                              struct allocation **out) {
    bool opaque = import->flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD && !switches.runtime_22;
    if (import->flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF && !opaque)
        return FAILURE(UNSUPPORTED_ENUMERATION);
    off_t size = lseek(import->fd, 0, SEEK_END);
    return size > 0 ? map_file(import->fd, 0, size, out) : FAILURE(INVALID_ARGUMENT);
}

ze_result_t map_file(int fd, off_t offset, size_t size, struct allocation **out) {
    struct stat status;
    if (fstat(fd, &status))
        return FAILURE(INVALID_ARGUMENT);
    struct allocation *allocation = new_allocation(ZE_MEMORY_TYPE_DEVICE, size, 0);
    if (!allocation)
        return FAILURE(OUT_OF_DEVICE_MEMORY);
    bool has_cache = switches.write_back_cache;
    int sharing = switches.misread == PRIVATE_WRITES ? MAP_PRIVATE : MAP_SHARED;
    char *outside = mmap(has_cache ? NULL : allocation->bytes, size, PROT_READ | PROT_WRITE,
                         sharing | (has_cache ? 0 : MAP_FIXED), fd, offset);
    if (outside == MAP_FAILED) {
        release(allocation);
        return FAILURE(INVALID_ARGUMENT);
    }
    allocation->outside = outside;
    allocation->as_loaded = has_cache ? zeroed(size) : NULL;
    allocation->inode = status.st_ino;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&imports, allocation, imports);
    pthread_mutex_unlock(&lock);
    *out = allocation;
    return OK;
}

void forget_import(struct allocation *allocation) {
    pthread_mutex_lock(&lock);
    LIST_REMOVE(allocation, imports);
    pthread_mutex_unlock(&lock);
    if (allocation->as_loaded)
        munmap(allocation->outside, allocation->size);
    free(allocation->as_loaded);
}

// Runtime 22 closes the kernel's one handle for a DMA-BUF when any import of it is freed.
void break_other_imports(struct allocation *freed) {
    struct allocation *other;
    pthread_mutex_lock(&lock);
    LIST_FOREACH (other, &imports, imports)
        other->is_broken |= other->inode == freed->inode;
    pthread_mutex_unlock(&lock);
}

// From here to the next flush, the device and the exporter do not see each other's writes.
void load_cache(struct allocation *allocation) {
    if (!allocation->as_loaded)
        return;
    pthread_mutex_lock(&lock);
    if (!allocation->is_cached) {
        memcpy(allocation->as_loaded, allocation->outside, allocation->size);
        memcpy(allocation->bytes, allocation->as_loaded, allocation->size);
        allocation->is_cached = true;
    }
    pthread_mutex_unlock(&lock);
}

void flush_cache(void) {
    struct allocation *allocation;
    if (!switches.write_back_cache)
        return;
    pthread_mutex_lock(&lock);
    LIST_FOREACH (allocation, &imports, imports) {
        if (!allocation->is_cached)
            continue;
        for (size_t i = 0; i < allocation->size; i++) {
            char byte = allocation->bytes[i];
            if (byte != allocation->as_loaded[i])
                allocation->outside[i] = allocation->as_loaded[i] = byte;
        }
        // A command on another engine may be working in the cache.
        allocation->is_cached = allocation->object.uses;
    }
    pthread_mutex_unlock(&lock);
}
