// LD_PRELOAD stand-in for a DRM render node. rusticl looks for zink devices only behind one,
// although zink never uses the node once it is told to pick a CPU device.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE // the fortified headers define open() inline
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#define PLACEHOLDER "render-node-stand-in"

static int open_next(const char *symbol, const char *path, int flags, va_list rest) {
    if (!strcmp(path, "/dev/dri/renderD128"))
        return memfd_create(PLACEHOLDER, MFD_CLOEXEC);
    int (*next)(const char *, int, ...) = dlsym(RTLD_NEXT, symbol);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    return next(path, flags, creates ? va_arg(rest, mode_t) : 0);
}

#define OPEN(name)                                                                                 \
    int name(const char *path, int flags, ...) {                                                   \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int fd = open_next(#name, path, flags, rest);                                              \
        va_end(rest);                                                                              \
        return fd;                                                                                 \
    }
OPEN(open)
OPEN(open64)

// What _FORTIFY_SOURCE turns a two-argument open() into.
int __open_2(const char *path, int flags) { return open(path, flags); }
int __open64_2(const char *path, int flags) { return open64(path, flags); }

int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *result) {
    char link[32], target[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, target, sizeof target - 1) < 0 || !strstr(target, PLACEHOLDER)) {
        __typeof__(drmGetDevice2) *next = dlsym(RTLD_NEXT, "drmGetDevice2");
        return next(fd, flags, result);
    }

    // One allocation, as libdrm's own: drmFreeDevice frees it.
    struct {
        drmDevice device;
        char *nodes[DRM_NODE_MAX];
        drmPciBusInfo bus;
        drmPciDeviceInfo ids;
    } *all = calloc(1, sizeof *all);
    if (!all)
        return -ENOMEM;
    all->nodes[DRM_NODE_RENDER] = "/dev/null"; // zink only needs stat() to succeed
    all->device = (drmDevice){.nodes = all->nodes,
                              .available_nodes = 1 << DRM_NODE_RENDER,
                              .bustype = DRM_BUS_PCI,
                              .businfo.pci = &all->bus,
                              .deviceinfo.pci = &all->ids};
    *result = &all->device;
    return 0;
}
