// A Level Zero driver without a GPU, for tests. It behaves as Intel's does, except that what is
// undefined there ends the process here with a message. tests/rig/README.md lists its switches.
#pragma once
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define OK ZE_RESULT_SUCCESS
#define FAILURE(name) ZE_RESULT_ERROR_##name
#define TRY(call)                                                                                  \
    do {                                                                                           \
        ze_result_t result_ = (call);                                                              \
        if (result_ != OK)                                                                         \
            return result_;                                                                        \
    } while (0)

// Entries are set one by one: the table belongs to the loader, and its size to the loader's
// version.
#define TABLE(name, type)                                                                          \
    ZE_DLLEXPORT ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t version,                  \
                                                        ze_##type##_dditable_t *table)

#define GIB (1ull << 30)
enum {
    MAX_GROUP_SIZE = 256,
    MAX_ARGUMENTS_SIZE = 2048,
    MAX_LOCAL_MEMORY = 64 << 10,
    MAX_IMAGE_2D = 16384,
    MAX_IMAGE_3D = 2048,
    MAX_IMAGE_LAYERS = 2048,
    MAX_IMAGE_BUFFER = 1 << 27,
    TICK_NANOSECONDS = 80,
    TIMESTAMP_BITS = 36,
    KERNEL_TIMESTAMP_BITS = 32,
};

// switches.c

enum misreading {
    READS_RIGHT,
    WRONG_PITCH,
    ASSUMED_TILING,
    IGNORED_OFFSET,
    IGNORED_SLICE_PITCH,
    UNSEEN_COMPRESSION,
    PRIVATE_WRITES,
};

extern struct switches {
    bool runtime_22, lenient, write_back_cache, reorders, lacks_host_atomics, has_two_models;
    bool refuses_shared_mappings;
    enum { NO_CACHE, EMPTIED_CACHE, STUCK_CACHE } sampler_cache;
    enum { NO_EXPORT, SOUND_EXPORT, STRAY_EXPORT } export;
    unsigned devices, driver_version;
    uint64_t memory;
    ze_pci_address_ext_t pci;
    _Atomic enum misreading misread;
    atomic_long delay_ms, commands_until_loss;
} switches;

// What a call does decides whether a bare SOFTZE_FAIL=N counts it.
enum call_class { FALLIBLE, WAITS, RELEASES };

struct call {
    const char *name;
    enum call_class class;
    atomic_long count;
};

// Begins every entry point: counts the call, and fails it if a switch says so.
#define ENTER(name, class)                                                                         \
    static struct call call_ = {#name, class};                                                     \
    static struct call *listed_ __attribute__((section("calls"), used)) = &call_;                  \
    TRY(enter(&call_))

ze_result_t enter(struct call *call);

// object.c

enum kind {
    DESTROYED,
    CONTEXT,
    ALLOCATION,
    IMAGE,
    SAMPLER,
    MODULE,
    BUILD_LOG,
    KERNEL,
    QUEUE,
    LIST,
    FENCE,
    EVENT_POOL,
    EVENT,
    KINDS
};

// The start of everything with a handle. It outlives its handle while others refer to it, so that a
// use after destruction is seen for what it is.
struct object {
    enum kind kind;
    atomic_bool destroyed;
    atomic_int references;
    atomic_int uses; // Commands submitted and not finished.
    void (*finalize)(void *);
};

extern const char *const kind_names[KINDS];
extern atomic_long live_objects[KINDS];

void *zeroed(size_t size);
void *duplicate(const void *bytes, size_t size);
void *new_object(enum kind kind, size_t size, void (*finalize)(void *));
void *retain(void *object);
void release(void *object);
ze_result_t check(const void *object, enum kind kind);
ze_result_t destroy(void *object, enum kind kind);
ze_result_t violation(const char *format, ...) __attribute__((format(printf, 1, 2)));
ze_result_t refusal(ze_result_t result, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const void *find_extension(const void *chain, unsigned type);
ze_result_t give_bytes(const void *bytes, size_t length, size_t *size, void *out);

// driver.c and device.c

struct _ze_device_handle_t {
    unsigned index;
};
extern struct _ze_device_handle_t devices[2];

// The first builds of Intel's runtimes that behave in some new way.
enum build {
    BUILD_23_30 = 26918,
    BUILD_23_35 = 27191,
    BUILD_24_22 = 29735,
    BUILD_24_39 = 31294,
    BUILD_24_45 = 31740,
    BUILD_26_22 = 38646,
    BUILD_26_27 = 39122,
};

uint32_t driver_version(void);
bool is_before(enum build build);
uint64_t max_allocation_size(void);
uint64_t host_nanoseconds(void);
uint64_t device_ticks(unsigned bits);
extern atomic_long last_indirect_access;
extern atomic_long queues_by_priority[3]; // All that were ever asked for.
ze_result_t give_count(uint32_t available, uint32_t *count, const void *out);

// cpu.c: the OpenCL runtime that executes kernels

extern struct cpu {
    cl_icd_dispatch *api;
    cl_device_id device;
    cl_context context;
    atomic_bool exiting; // It may have shut down: release nothing.
} cpu;

bool start_cpu(void);
