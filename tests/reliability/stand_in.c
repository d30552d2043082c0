// Preloaded, this gives a test what only root could set up.
//
// FULL_DIRECTORY=PATH: a file under PATH takes its first hundred bytes and no more.
// PRIVILEGED=1: the process is told that it runs set-uid.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool is_on_full_disk(int fd) {
    const char *directory = getenv("FULL_DIRECTORY");
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return directory && readlink(link, path, sizeof path - 1) > 0 && strstr(path, directory) == path;
}

ssize_t write(int fd, const void *bytes, size_t size) {
    ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");
    if (!is_on_full_disk(fd))
        return next(fd, bytes, size);
    off_t room = 100 - lseek(fd, 0, SEEK_CUR);
    if (room > 0)
        return next(fd, bytes, size < (size_t)room ? size : (size_t)room);
    errno = ENOSPC;
    return -1;
}

unsigned long getauxval(unsigned long type) {
    unsigned long (*next)(unsigned long) = dlsym(RTLD_NEXT, "getauxval");
    return type == AT_SECURE && getenv("PRIVILEGED") ? 1 : next(type);
}
