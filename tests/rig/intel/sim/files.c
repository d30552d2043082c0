// Makes /dev/dri and the GPU's part of sysfs appear, from the tree under SIM_ROOT.
#include "sim.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

// The node is a regular file marked by the sticky bit and a size, so dup needs no tracking.
enum { NODE_SIZE = 915 };

static bool is_node(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_mode & S_ISVTX && status->st_size == NODE_SIZE;
}

ino_t client_of(int fd) {
    struct stat status;
    return REAL(fstat)(fd, &status) == 0 && is_node(&status) ? status.st_ino : 0;
}

static const char *redirect(const char *path, char *buffer) {
    static const char *const prefixes[] = {"/dev/dri", "/sys/dev/char/226:", "/sys/class/drm",
                                           "/sys/bus/pci/devices", "/sys/devices/pci"};
    const char *root = getenv("SIM_ROOT");
    for (size_t i = 0; root && path && i < COUNT(prefixes); i++)
        if (!strncmp(path, prefixes[i], strlen(prefixes[i]))) {
            snprintf(buffer, PATH_MAX, "%s%s", root, path);
            return buffer;
        }
    return path;
}
#define REDIRECT(path) redirect(path, (char[PATH_MAX]){0})

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, int) : 0;
    va_end(arguments);
    int fd = REAL(open)(REDIRECT(path), flags, mode);
    if (fd < 0 || !client_of(fd))
        return fd;
    // GEM handles belong to one open of the node, so each open gets an inode of its own.
    REAL(close)(fd);
    fd = memfd_create("sim-i915-node", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    return ftruncate(fd, NODE_SIZE) || fchmod(fd, S_ISVTX | 0666) ? -1 : fd;
}

int __open_2(const char *path, int flags) {
    return open(path, flags, 0);
}

static int disguise(int result, struct stat *status) {
    if (result == 0 && is_node(status)) {
        status->st_mode = S_IFCHR | 0666;
        status->st_rdev = makedev(226, 128);
        status->st_size = 0;
    }
    return result;
}

int stat(const char *path, struct stat *status) {
    return disguise(REAL(stat)(REDIRECT(path), status), status);
}

int fstat(int fd, struct stat *status) {
    return disguise(REAL(fstat)(fd, status), status);
}

FILE *fopen(const char *path, const char *mode) {
    return REAL(fopen)(REDIRECT(path), mode);
}

DIR *opendir(const char *path) {
    return REAL(opendir)(REDIRECT(path));
}

int access(const char *path, int mode) {
    return REAL(access)(REDIRECT(path), mode);
}

ssize_t readlink(const char *path, char *target, size_t size) {
    return REAL(readlink)(REDIRECT(path), target, size);
}

char *realpath(const char *path, char *resolved) {
    return REAL(realpath)(REDIRECT(path), resolved);
}

// On 64-bit glibc these take the same arguments as the functions above, or one to ignore.
ALIAS(open64, open);
ALIAS(__open64_2, __open_2);
ALIAS(stat64, stat);
ALIAS(fstat64, fstat);
ALIAS(fopen64, fopen);
ALIAS(__realpath_chk, realpath);
