// Buffer objects and the handles that name them.
#include "sim.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_HANDLES = 1 << 16, MMAP_HANDLE_SHIFT = 32 };

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle {
    ino_t client;
    struct object *object;
} handles[MAX_HANDLES];
static uint32_t highest_handle;

void lock_device(void) {
    pthread_mutex_lock(&device_lock);
}

void unlock_device(void) {
    pthread_mutex_unlock(&device_lock);
}

struct object *find_object(ino_t client, uint64_t handle) {
    return handle < MAX_HANDLES && handles[handle].client == client ? handles[handle].object : NULL;
}

static int add_handle(ino_t client, struct object *object, uint32_t *handle) {
    for (*handle = 1; *handle < MAX_HANDLES; ++*handle)
        if (!handles[*handle].object) {
            handles[*handle] = (struct handle){client, object};
            highest_handle = *handle > highest_handle ? *handle : highest_handle;
            object->references++;
            return 0;
        }
    return ENOSPC;
}

static int add_object(ino_t client, struct object object, uint32_t *handle) {
    return add_handle(client, memcpy(malloc(sizeof object), &object, sizeof object), handle);
}

// Takes over fd.
static int add_memfd(ino_t client, int fd, uint32_t *handle) {
    struct stat status;
    if (fd < 0 || REAL(fstat)(fd, &status))
        return errno;
    struct object object = {.fd = fd, .inode = status.st_ino, .size = status.st_size};
    object.memory = REAL(mmap)(NULL, object.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (object.memory != MAP_FAILED)
        return add_object(client, object, handle);
    REAL(close)(fd);
    return ENOMEM;
}

int create_object(ino_t client, __u64 *size, uint32_t *handle) {
    *size = (*size + 4095) & ~4095ull;
    int fd = memfd_create("sim-i915-object", MFD_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, *size)) {
        REAL(close)(fd);
        return ENOMEM;
    }
    return add_memfd(client, fd, handle);
}

int import_object(ino_t client, int fd, uint32_t *handle) {
    struct stat status;
    if (REAL(fstat)(fd, &status))
        return EBADF;
    if (fcntl(fd, F_GET_SEALS) < 0 || client_of(fd) || !status.st_size)
        return EINVAL;
    struct object *known = NULL;
    for (uint32_t i = 1; i <= highest_handle; i++)
        if (handles[i].object && handles[i].object->inode == status.st_ino) {
            known = handles[i].object;
            *handle = i;
            if (handles[i].client == client) // drivers rely on getting the same handle again
                return 0;
        }
    return known ? add_handle(client, known, handle)
                 : add_memfd(client, fcntl(fd, F_DUPFD_CLOEXEC, 0), handle);
}

int wrap_user_memory(ino_t client, struct drm_i915_gem_userptr *user) {
    struct object wrapped = {.fd = -1, .memory = (char *)user->user_ptr, .size = user->user_size};
    return add_object(client, wrapped, &user->handle);
}

int close_handle(ino_t client, uint32_t handle) {
    struct object *object = find_object(client, handle);
    if (!object) {
        fault("handle %u was closed but is not open", handle);
        return EINVAL;
    }
    handles[handle] = (struct handle){0};
    if (--object->references)
        return 0;
    if (object->fd >= 0) {
        munmap(object->memory, object->size);
        REAL(close)(object->fd);
    }
    free(object);
    return 0;
}

uint64_t mmap_offset(uint32_t handle) {
    return (uint64_t)handle << MMAP_HANDLE_SHIFT;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    ino_t client = flags & MAP_ANONYMOUS ? 0 : client_of(fd);
    if (client) {
        lock_device();
        struct object *object = find_object(client, offset >> MMAP_HANDLE_SHIFT);
        fd = object ? object->fd : -1;
        offset = 0;
        unlock_device();
    }
    return REAL(mmap)(address, size, protection, flags, fd, offset);
}
ALIAS(mmap64, mmap);
