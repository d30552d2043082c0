// Host, device and shared allocations. Pages are committed when they are first touched.
#include "memory.h"
#include <search.h>
#include <sys/mman.h>

enum { PAGE = 4096, MAX_ALIGNMENT = 1 << 30 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *by_address;

static int compare(const void *left, const void *right) {
    const struct allocation *a = left, *b = right;
    return a->address + a->size <= b->address ? -1 : b->address + b->size <= a->address;
}

struct allocation *find_allocation(const void *address) {
    struct allocation key = {.address = (char *)address, .size = 1};
    pthread_mutex_lock(&lock);
    struct allocation **node = tfind(&key, &by_address, compare);
    struct allocation *found = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

ze_result_t find_span(const void *address, size_t size, struct span *span) {
    struct allocation *allocation = find_allocation(address);
    *span = (struct span){(char *)address, allocation};
    if (!allocation)
        return address ? OK : FAILURE(INVALID_NULL_POINTER);
    size_t offset = span->bytes - allocation->address;
    if (size > allocation->size - offset)
        return violation("%zu bytes at offset %zu overrun an allocation of %zu", size, offset,
                         allocation->size);
    span->bytes = allocation->bytes + offset;
    return OK;
}

// A shared mapping stands for one of a GPU's memory, such as a pointer from glMapBuffer.
bool can_pin(const struct span *span) {
    if (span->allocation || !switches.refuses_shared_mappings)
        return true;
    FILE *mappings = fopen("/proc/self/maps", "re");
    char *start, *end, sharing;
    bool is_shared = false;
    while (fscanf(mappings, "%p-%p %*3c%c%*[^\n]", &start, &end, &sharing) == 3)
        is_shared |= sharing == 's' && start <= span->bytes && span->bytes < end;
    fclose(mappings);
    return !is_shared;
}

static void finalize(void *object) {
    struct allocation *allocation = object;
    if (allocation->outside)
        forget_import(allocation);
    if (allocation->mapping)
        munmap(allocation->mapping, allocation->mapping_size);
}

// Device memory gets two ranges: one that only gives it addresses, and one for its contents.
struct allocation *new_allocation(ze_memory_type_t type, size_t size, size_t alignment) {
    static atomic_ulong ids;
    alignment = MAX(alignment, PAGE);
    size_t range = roundup(size, alignment);
    size_t hidden_offset = type == ZE_MEMORY_TYPE_DEVICE ? range : 0;
    size_t total = alignment + hidden_offset + range;
    void *mapping =
        mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    char *address = (char *)roundup((uintptr_t)mapping, alignment);
    if (mprotect(address + hidden_offset, range, PROT_READ | PROT_WRITE)) {
        munmap(mapping, total);
        return NULL;
    }
    struct allocation *allocation = new_object(ALLOCATION, sizeof *allocation, finalize);
    allocation->type = type;
    allocation->id = ++ids;
    allocation->size = size;
    allocation->address = address;
    allocation->bytes = address + hidden_offset;
    allocation->mapping = mapping;
    allocation->mapping_size = total;
    return allocation;
}

static ze_result_t publish(struct allocation *allocation, ze_device_handle_t device, void **out) {
    if (!allocation)
        return FAILURE(OUT_OF_DEVICE_MEMORY);
    allocation->device = device;
    pthread_mutex_lock(&lock);
    tsearch(allocation, &by_address, compare);
    pthread_mutex_unlock(&lock);
    *out = allocation->address;
    return OK;
}

static ze_result_t check_extensions(const ze_base_desc_t *next) {
    for (; next; next = next->pNext)
        if (next->stype != ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC &&
            next->stype != ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC &&
            next->stype != ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD)
            return FAILURE(UNSUPPORTED_ENUMERATION);
    return OK;
}

static ze_result_t allocate(ze_memory_type_t type, const void *chain, size_t size, size_t alignment,
                            ze_device_handle_t device, void **out) {
    const ze_relaxed_allocation_limits_exp_desc_t *relaxed =
        find_extension(chain, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
    TRY(check_extensions(chain));
    if (relaxed && !(relaxed->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE))
        return FAILURE(INVALID_ARGUMENT);
    if (!size || size > (relaxed ? switches.memory : max_allocation_size()))
        return FAILURE(UNSUPPORTED_SIZE);
    if (!powerof2(alignment) || alignment > MAX_ALIGNMENT)
        return FAILURE(UNSUPPORTED_ALIGNMENT);
    if (!find_extension(chain, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC))
        return publish(new_allocation(type, size, alignment), device, out);
    if (type != ZE_MEMORY_TYPE_DEVICE)
        return FAILURE(UNSUPPORTED_ENUMERATION);
    struct allocation *allocation;
    TRY(exportable_allocation(size, &allocation));
    return publish(allocation, device, out);
}

static ze_result_t allocate_device(ze_context_handle_t context,
                                   const ze_device_mem_alloc_desc_t *desc, size_t size,
                                   size_t alignment, ze_device_handle_t device, void **out) {
    ENTER(zeMemAllocDevice, FALLIBLE);
    TRY(check(context, CONTEXT));
    const ze_external_memory_import_fd_t *import =
        find_extension(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
    if (!import)
        return allocate(ZE_MEMORY_TYPE_DEVICE, desc->pNext, size, alignment, device, out);
    struct allocation *allocation;
    TRY(check_extensions(desc->pNext));
    TRY(import_allocation(import, &allocation));
    if (!switches.runtime_22)
        close(import->fd);
    return publish(allocation, device, out);
}

// ze_external_memmap_sysmem_ext_desc_t, which Debian 12's headers lack.
enum { MEMMAP_SYSMEM_DESC = 0x20037 };
struct system_memory {
    ze_base_desc_t base;
    char *start;
    uint64_t size;
};

static ze_result_t adopt(const struct system_memory *memory, void **out) {
    struct allocation key = {.address = memory->start, .size = memory->size};
    pthread_mutex_lock(&lock);
    bool is_taken = tfind(&key, &by_address, compare);
    pthread_mutex_unlock(&lock);
    if (is_taken || !memory->size || ((uintptr_t)memory->start | memory->size) % PAGE)
        return violation("%zu bytes at %p are not whole pages of the caller's own", key.size,
                         key.address);
    struct allocation *allocation = new_object(ALLOCATION, sizeof *allocation, finalize);
    allocation->type = ZE_MEMORY_TYPE_HOST;
    allocation->size = memory->size;
    allocation->address = allocation->bytes = memory->start;
    return publish(allocation, NULL, out);
}

static ze_result_t allocate_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *desc,
                                 size_t size, size_t alignment, void **out) {
    ENTER(zeMemAllocHost, FALLIBLE);
    TRY(check(context, CONTEXT));
    const struct system_memory *own = find_extension(desc->pNext, MEMMAP_SYSMEM_DESC);
    if (own && !switches.runtime_22)
        return adopt(own, out);
    return allocate(ZE_MEMORY_TYPE_HOST, desc->pNext, size, alignment, NULL, out);
}

static ze_result_t allocate_shared(ze_context_handle_t context,
                                   const ze_device_mem_alloc_desc_t *desc,
                                   const ze_host_mem_alloc_desc_t *host_desc, size_t size,
                                   size_t alignment, ze_device_handle_t device, void **out) {
    ENTER(zeMemAllocShared, FALLIBLE);
    TRY(check(context, CONTEXT));
    return allocate(ZE_MEMORY_TYPE_SHARED, desc->pNext, size, alignment, device, out);
}

static ze_result_t free_memory(ze_context_handle_t context, void *address) {
    ENTER(zeMemFree, RELEASES);
    TRY(check(context, CONTEXT));
    struct allocation *allocation = find_allocation(address);
    if (!allocation)
        return FAILURE(INVALID_ARGUMENT);
    pthread_mutex_lock(&lock);
    tdelete(allocation, &by_address, compare);
    pthread_mutex_unlock(&lock);
    if (allocation->outside && switches.runtime_22)
        break_other_imports(allocation);
    close_export(allocation);
    return destroy(allocation, ALLOCATION);
}

static ze_result_t properties(ze_context_handle_t context, const void *address,
                              ze_memory_allocation_properties_t *out, ze_device_handle_t *device) {
    ENTER(zeMemGetAllocProperties, FALLIBLE);
    struct allocation unknown = {.type = ZE_MEMORY_TYPE_UNKNOWN};
    struct allocation *allocation = find_allocation(address) ?: &unknown;
    out->type = allocation->type;
    out->id = allocation->id;
    out->pageSize = PAGE;
    if (device)
        *device = allocation->device;
    const ze_base_properties_t *next = out->pNext;
    if (next && next->stype == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD)
        return export_allocation(allocation, out->pNext);
    return OK;
}

static ze_result_t address_range(ze_context_handle_t context, const void *address, void **base,
                                 size_t *size) {
    ENTER(zeMemGetAddressRange, FALLIBLE);
    struct allocation *allocation = find_allocation(address);
    if (!allocation)
        return FAILURE(UNKNOWN);
    if (base)
        *base = allocation->address;
    if (size)
        *size = allocation->size;
    return OK;
}

TABLE(Mem, mem) {
    table->pfnAllocDevice = allocate_device;
    table->pfnAllocHost = allocate_host;
    table->pfnAllocShared = allocate_shared;
    table->pfnFree = free_memory;
    table->pfnGetAllocProperties = properties;
    table->pfnGetAddressRange = address_range;
    return OK;
}
