// Preloaded, this has Mesa's EGL say that its GPU is at 0000:03:00.0.
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

static int (*query)(void *display, void *context, uint32_t *info);

static int query_device_info(void *display, void *context, uint32_t *info) {
    enum { PCI_BUS = 2 };
    int status = query(display, context, info);
    info[PCI_BUS] = 3;
    return status;
}

void *eglGetProcAddress(const char *name) {
    void *(*next)(const char *) = dlsym(dlopen("libEGL.so.1", RTLD_LAZY), "eglGetProcAddress");
    if (strcmp(name, "eglGLInteropQueryDeviceInfoMESA"))
        return next(name);
    query = next(name);
    return query_device_info;
}
