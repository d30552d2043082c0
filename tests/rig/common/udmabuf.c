// LD_PRELOAD stand-in for /dev/udmabuf, so that llvmpipe can export GL objects on a machine that
// lacks the device. The "dma-buf" it hands out is llvmpipe's own memfd: it can be mapped and sized
// with lseek like a real one, but it carries no fences and no kernel driver would import it.
// UDMABUF_FAIL_EXPORT=N makes the Nth export of the process fail, and N+ every one from the Nth on.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE // The fortified headers define open() inline.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/udmabuf.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLACEHOLDER "udmabuf-stand-in"

// Recognising the placeholder by name needs no table, so dup() and close() need no hooks.
static bool is_placeholder(int fd) {
    char link[32], target[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, target, sizeof target - 1) > 0 && strstr(target, "/memfd:" PLACEHOLDER);
}

static bool export_must_fail(void) {
    static atomic_long exports;
    long number = ++exports;
    char *rest, *setting = getenv("UDMABUF_FAIL_EXPORT");
    long first = setting ? strtol(setting, &rest, 10) : 0;
    return first > 0 && (number == first || (number > first && *rest == '+'));
}

static int open_via(const char *symbol, const char *path, int flags, va_list rest) {
    if (strcmp(path, "/dev/udmabuf") == 0)
        return memfd_create(PLACEHOLDER, flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    int (*next)(const char *, int, ...) = dlsym(RTLD_NEXT, symbol);
    return next(path, flags, has_mode ? va_arg(rest, mode_t) : 0);
}

#define HOOK_OPEN(name)                                                                            \
    int name(const char *path, int flags, ...) {                                                   \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        int fd = open_via(#name, path, flags, rest);                                               \
        va_end(rest);                                                                              \
        return fd;                                                                                 \
    }
HOOK_OPEN(open)
HOOK_OPEN(open64)

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *arg = va_arg(rest, void *);
    va_end(rest);

    // The kernel reads 32 bits of the request; callers that hold it in an int sign-extend it.
    unsigned code = request;
    if (code == UDMABUF_CREATE && is_placeholder(fd)) {
        const struct udmabuf_create *create = arg;
        if (create->offset != 0) { // A duplicate can only stand for the start of the memfd.
            errno = EINVAL;
            return -1;
        }
        if (export_must_fail()) {
            errno = ENOMEM;
            return -1;
        }
        bool cloexec = create->flags & UDMABUF_FLAGS_CLOEXEC;
        return fcntl(create->memfd, cloexec ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
    }
    // llvmpipe takes its always-signalled fence from this call; a readable eventfd polls the same.
    if (code == DMA_BUF_IOCTL_EXPORT_SYNC_FILE && fcntl(fd, F_GET_SEALS) >= 0) {
        struct dma_buf_export_sync_file *sync = arg;
        sync->fd = eventfd(1, EFD_CLOEXEC);
        return sync->fd < 0 ? -1 : 0;
    }
    int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
    return next(fd, request, arg);
}
