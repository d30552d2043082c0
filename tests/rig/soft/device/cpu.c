// Loads the CPU OpenCL runtime named by SOFTZE_RUNTIME, once a module or sampler needs it.
#include "command.h"
#include <dlfcn.h>
#include <signal.h>

struct cpu cpu;

// A GPU goes on working while its process exits, but the runtime's destructors would pull the
// ground from under a running kernel.
static void before_exit(void) {
    let_engines_settle();
    cpu.exiting = true;
}

// The runtime is called only through its dispatch table: a cl* symbol would bind to the ICD loader.
static void open_runtime(void) {
    const char *path = getenv("SOFTZE_RUNTIME");
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    void *(*lookup)(const char *) =
        library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn platforms = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform;
    if (!platforms || platforms(1, &platform, NULL)) {
        const char *why = dlerror();
        refusal(FAILURE(UNINITIALIZED), "SOFTZE_RUNTIME: %s", why ? why : "no OpenCL runtime");
        return;
    }
    cpu.api = *(cl_icd_dispatch **)platform;
    if (!cpu.api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cpu.device, NULL))
        cpu.context = cpu.api->clCreateContext(NULL, 1, &cpu.device, NULL, NULL, NULL);
    atexit(before_exit);
}

// The runtime installs signal handlers, which a GPU driver does not.
static void open_runtime_keeping_signals(void) {
    static struct sigaction before[SIGSYS + 1];
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    open_runtime();
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, &before[number], NULL);
}

bool start_cpu(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_runtime_keeping_signals);
    return cpu.context;
}
