// The ioctls of the render node and of its DMA-BUFs.
#include "sim.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

// Work is finished when the submitting ioctl returns, so every fence is born signalled.
static int signalled_fence(void) {
    return eventfd(1, EFD_CLOEXEC);
}

static _Atomic bool is_hung;

void sim_i915_hang(void) {
    is_hung = true;
}

static int bind_objects(ino_t client, const struct drm_i915_gem_exec_object2 *entries, size_t count,
                        struct binding *bindings) {
    for (size_t i = 0; i < count; i++) {
        bindings[i] = (struct binding){entries[i].offset, find_object(client, entries[i].handle)};
        if (!bindings[i].object) {
            fault("a submission names handle %u, which is not open", entries[i].handle);
            return ENOENT;
        }
    }
    return 0;
}

static int submit(ino_t client, struct drm_i915_gem_execbuffer2 *request) {
    const struct drm_i915_gem_exec_object2 *entries = (void *)request->buffers_ptr;
    size_t count = request->buffer_count;
    if (!count)
        return EINVAL;
    struct binding *bindings = calloc(count, sizeof *bindings);
    int error = bind_objects(client, entries, count, bindings);
    size_t batch = request->flags & I915_EXEC_BATCH_FIRST ? 0 : count - 1;
    uint64_t engine = request->rsvd1 << 8 | (request->flags & I915_EXEC_RING_MASK);
    uint64_t start = entries[batch].offset + request->batch_start_offset;
    if (!error && !is_hung && !run_batch(engine, start, bindings, count))
        error = EIO;
    free(bindings);
    if (!error && request->flags & I915_EXEC_FENCE_OUT)
        request->rsvd2 = (uint64_t)signalled_fence() << 32 | (uint32_t)request->rsvd2;
    return error;
}

static void copy_name(char *target, __kernel_size_t *length, const char *name) {
    if (target)
        memcpy(target, name, *length < strlen(name) ? *length : strlen(name));
    *length = strlen(name);
}

#define AS(type) ((struct type *)argument)
// By number alone, because several structures have grown since the oldest header this builds with.
#define NUMBER(name) _IOC_NR(DRM_IOCTL_##name)

// Returns 0 or an errno value.
static int drm_ioctl(ino_t client, unsigned number, void *argument) {
    static uint32_t last_id; // contexts, address spaces and sync objects are only names here
    struct object *object;
    switch (number) {
    case NUMBER(VERSION): {
        struct drm_version *version = argument;
        version->version_major = 1;
        version->version_minor = 6;
        version->version_patchlevel = 0;
        copy_name(version->name, &version->name_len, "i915");
        copy_name(version->date, &version->date_len, "0");
        copy_name(version->desc, &version->desc_len, "simulated");
        return 0;
    }
    case NUMBER(GET_CAP): {
        struct drm_get_cap *cap = argument;
        cap->value = cap->capability == DRM_CAP_PRIME ? DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT
                                                      : cap->capability == DRM_CAP_SYNCOBJ;
        return 0;
    }
    case NUMBER(I915_GETPARAM):
        return get_parameter(AS(drm_i915_getparam)->param, AS(drm_i915_getparam)->value);
    case NUMBER(I915_QUERY):
        for (unsigned i = 0; i < AS(drm_i915_query)->num_items; i++)
            answer_query((struct drm_i915_query_item *)AS(drm_i915_query)->items_ptr + i);
        return 0;
    case NUMBER(I915_GEM_GET_APERTURE):
        *AS(drm_i915_gem_get_aperture) = (struct drm_i915_gem_get_aperture){4 * GIB, 4 * GIB};
        return 0;
    case NUMBER(I915_REG_READ):
        AS(drm_i915_reg_read)->val = gpu_clock();
        return 0;

    case NUMBER(I915_GEM_CREATE):
    case NUMBER(I915_GEM_CREATE_EXT): // starts with the same two fields
        return create_object(client, &AS(drm_i915_gem_create)->size,
                             &AS(drm_i915_gem_create)->handle);
    case NUMBER(I915_GEM_USERPTR):
        return wrap_user_memory(client, argument);
    case NUMBER(GEM_CLOSE):
        return close_handle(client, AS(drm_gem_close)->handle);
    case NUMBER(I915_GEM_MMAP_OFFSET): {
        struct drm_i915_gem_mmap_offset *map = argument;
        map->offset = mmap_offset(map->handle);
        return find_object(client, map->handle) ? 0 : ENOENT;
    }
    case NUMBER(PRIME_HANDLE_TO_FD):
        if (!(object = find_object(client, AS(drm_prime_handle)->handle)))
            return ENOENT;
        AS(drm_prime_handle)->fd = fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
        return AS(drm_prime_handle)->fd < 0 ? errno : 0;
    case NUMBER(PRIME_FD_TO_HANDLE):
        return import_object(client, AS(drm_prime_handle)->fd, &AS(drm_prime_handle)->handle);
    case NUMBER(I915_GEM_SET_TILING):
    case NUMBER(I915_GEM_GET_TILING): { // both structures start with handle and tiling_mode
        // The kernel refuses these on GPUs without fence registers. Level Zero's guess at the
        // layout of an imported image depends on that.
        struct drm_i915_gem_get_tiling *tiling = argument;
        if (device()->xe_hpg)
            return EOPNOTSUPP;
        if (!(object = find_object(client, tiling->handle)))
            return ENOENT;
        if (number == NUMBER(I915_GEM_SET_TILING))
            object->tiling = tiling->tiling_mode;
        else
            *tiling = (struct drm_i915_gem_get_tiling){tiling->handle, object->tiling, 0, 0};
        return 0;
    }

    case NUMBER(I915_GEM_CONTEXT_CREATE):
        AS(drm_i915_gem_context_create)->ctx_id = ++last_id;
        return 0;
    case NUMBER(I915_GEM_VM_CREATE):
        AS(drm_i915_gem_vm_control)->vm_id = ++last_id;
        return 0;
    case NUMBER(I915_GEM_CONTEXT_GETPARAM): {
        struct drm_i915_gem_context_param *parameter = argument;
        if (parameter->param == I915_CONTEXT_PARAM_SSEU) // value points to a structure
            return ENODEV;
        parameter->value = parameter->param == I915_CONTEXT_PARAM_GTT_SIZE ? 1ull << 48 : 1;
        return 0;
    }
    case NUMBER(I915_GEM_EXECBUFFER2):
        return submit(client, argument);
    case NUMBER(I915_GET_RESET_STATS):
        AS(drm_i915_reset_stats)->batch_active = is_hung;
        return 0;
    case NUMBER(I915_GEM_BUSY):
        AS(drm_i915_gem_busy)->busy = 0;
        return 0;
    case NUMBER(I915_GEM_MADVISE):
        AS(drm_i915_gem_madvise)->retained = 1;
        return 0;
    case NUMBER(SYNCOBJ_CREATE):
        AS(drm_syncobj_create)->handle = ++last_id;
        return 0;
    case NUMBER(SYNCOBJ_HANDLE_TO_FD):
        AS(drm_syncobj_handle)->fd = signalled_fence();
        return 0;

    case NUMBER(I915_GEM_CONTEXT_SETPARAM):
    case NUMBER(I915_GEM_CONTEXT_DESTROY):
    case NUMBER(I915_GEM_VM_DESTROY):
    case NUMBER(I915_GEM_SET_DOMAIN):
    case NUMBER(I915_GEM_SET_CACHING):
    case NUMBER(I915_GEM_WAIT):
    case NUMBER(SYNCOBJ_FD_TO_HANDLE):
    case NUMBER(SYNCOBJ_DESTROY):
    case NUMBER(SYNCOBJ_WAIT):
    case NUMBER(SYNCOBJ_RESET):
    case NUMBER(SYNCOBJ_SIGNAL):
        return 0;
    }
    return EINVAL;
}

int ioctl(int fd, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) == DMA_BUF_BASE && fcntl(fd, F_GET_SEALS) >= 0) {
        if ((unsigned)request == DMA_BUF_IOCTL_EXPORT_SYNC_FILE)
            AS(dma_buf_export_sync_file)->fd = signalled_fence();
        return 0;
    }
    ino_t client = _IOC_TYPE(request) == DRM_IOCTL_BASE ? client_of(fd) : 0;
    if (!client)
        return REAL(ioctl)(fd, request, argument);
    lock_device();
    int error = drm_ioctl(client, _IOC_NR(request), argument);
    unlock_device();
    if (!error)
        return 0;
    trace("ioctl %#x: %s", (unsigned)_IOC_NR(request), strerror(error));
    errno = error;
    return -1;
}
