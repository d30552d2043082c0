// A simulated i915 render node, as an LD_PRELOAD library, on which Intel's unmodified drivers start
// without a GPU. It runs no shader and no blit. This header is what its parts share.
#pragma once
#include <dlfcn.h>
#include <i915_drm.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// The C library's own version of a function that this library replaces.
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        (__typeof__(&name))(next ? next : (next = dlsym(RTLD_NEXT, #name)));                       \
    })
#define ALIAS(name, target) __asm__(".globl " #name "\n.set " #name ", " #target)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CLOCK_HZ 19200000
#define GIB (1ull << 30)

// ---- For tests, through dlsym ----

// Starts the journal: a line of JSON for each thing that a GPU or the kernel would have seen.
void sim_i915_record(void);

// Hands over the lines since the last call. The caller frees them.
char *sim_i915_take_journal(void);

// From now on no batch ends, and every context counts as reset.
void sim_i915_hang(void);

#pragma GCC visibility push(hidden)

// ---- journal.c ----

bool recording(void);
void journal(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Something that would have hung or faulted a GPU. Goes to standard error and to the journal.
void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Goes to standard error if SIM_TRACE is set.
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));

// ---- device.c ----

struct device {
    const char *name;
    int subslices, subslice_eus, compute_engines;
    bool xe_hpg; // DG2 and Meteor Lake, which lay some commands out differently
    bool discrete;
};

const struct device *device(void);
uint64_t gpu_clock(void);
int get_parameter(int parameter, int *value);
void answer_query(struct drm_i915_query_item *item);

// ---- files.c ----

// Identifies the open DRM file behind fd, or gives 0.
ino_t client_of(int fd);

// ---- objects.c: everything from here on runs under the device lock ----

// The memfd behind an object doubles as its DMA-BUF: it maps, seeks and has a unique inode.
struct object {
    int fd; // -1 for user memory
    ino_t inode;
    char *memory;
    uint64_t size;
    uint32_t references, tiling;
};

void lock_device(void);
void unlock_device(void);
struct object *find_object(ino_t client, uint64_t handle);
// These return 0 or an errno value.
int create_object(ino_t client, __u64 *size, uint32_t *handle);
int import_object(ino_t client, int fd, uint32_t *handle);
int wrap_user_memory(ino_t client, struct drm_i915_gem_userptr *user);
int close_handle(ino_t client, uint32_t handle);
uint64_t mmap_offset(uint32_t handle);

// ---- batch.c ----

// Both drivers pin their buffers, so each submission brings its own address map.
struct binding {
    uint64_t gpu_address;
    const struct object *object;
};

// The base addresses that persist from batch to batch on one engine of one context.
struct engine {
    struct engine *next;
    uint64_t id, general_base, surface_base, dynamic_base, indirect_base, bindless_base;
    uint64_t table_pool, descriptors, pixel_table, first_vertex_buffer;
    unsigned table_shift;
};

// A place in an object. `object` is null for an address that is not resident.
struct place {
    const struct object *object;
    uint64_t offset;
};

// False if the batch could not be followed to its end.
bool run_batch(uint64_t engine, uint64_t start, const struct binding *bindings, size_t count);
struct place place_of(uint64_t address, size_t size);
void *memory_at(uint64_t address, size_t size);
uint64_t address_in(const uint32_t *words, unsigned alignment);

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low) {
    return (word >> low) & ((2u << (high - low)) - 1);
}

// ---- dispatch.c: these journal what a draw or a dispatch would have reached ----

void journal_draw(const struct engine *engine);
void journal_gpgpu_walker(const struct engine *engine, const uint32_t *words);
void journal_compute_walker(const struct engine *engine, const uint32_t *words);

#pragma GCC visibility pop
