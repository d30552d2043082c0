// Allocations and images.
#pragma once
#include "softze.h"
#include <sys/queue.h>

struct allocation {
    struct object object;
    ze_memory_type_t type;
    ze_device_handle_t device;
    uint64_t id;
    size_t size;
    char *address; // What the caller is given. For device memory, touching it faults.
    char *bytes;   // Where the contents are.
    void *mapping;
    size_t mapping_size;
    // For imported memory only.
    ino_t inode;
    char *outside; // The exporter's memory; `bytes` too, unless a cache stands between them.
    char *as_loaded;
    bool is_cached, is_broken;
    LIST_ENTRY(allocation) imports;
    // For exportable memory only, which counts as an import of this file.
    bool is_exportable, was_exported;
    int file;
};

// Bytes that a command will touch, and the allocation they lie in unless they are the caller's own.
struct span {
    char *bytes;
    struct allocation *allocation;
};

// memory.c
struct allocation *find_allocation(const void *address);
ze_result_t find_span(const void *address, size_t size, struct span *span);
bool can_pin(const struct span *span);
struct allocation *new_allocation(ze_memory_type_t type, size_t size, size_t alignment);

// export.c
ze_result_t exportable_allocation(size_t size, struct allocation **out);
ze_result_t export_allocation(struct allocation *allocation, ze_external_memory_export_fd_t *out);
void close_export(struct allocation *allocation);

// import.c
ze_result_t map_file(int fd, off_t offset, size_t size, struct allocation **out);
ze_result_t import_allocation(const ze_external_memory_import_fd_t *import,
                              struct allocation **out);
void forget_import(struct allocation *allocation);
void break_other_imports(struct allocation *freed);
void load_cache(struct allocation *allocation);
void flush_cache(void);

enum tiling { LINEAR, TILE_X, TILE_Y, TILE_4 };

// Where an image's rows lie in an allocation. The layers of a 1D array count as rows.
struct surface {
    enum tiling tiling;
    size_t offset, row_pitch, slice_pitch;
};

// How a kernel sees an image. Level Zero has no depth images, and hardware needs none.
enum view { COLOUR_VIEW, DEPTH_VIEW, BUFFER_VIEW, VIEWS };

struct _ze_image_handle_t {
    struct object object;
    ze_image_type_t type;
    cl_image_format format;
    size_t texel_size, extent[3];
    size_t custom_row_pitch, custom_slice_pitch;
    struct allocation *allocation;
    bool owns_import, loses_flat_runs;
    struct surface surface;
    // The linear texels that commands work on: the surface itself, or where that is not a plain
    // array inside its allocation, a copy that is made before each command and written back after.
    char *texels;
    size_t row_pitch, slice_pitch;
    bool is_copy;
    cl_mem views[VIEWS];
    // What the sampler's cache holds of it, if `cache_epoch` is the current one.
    char *cached_texels;
    uint64_t cache_epoch;
};

// format.c
bool translate_format(const ze_image_format_t *format, bool srgb, cl_image_format *out,
                      size_t *texel_size);

// surface.c
void place_texels(ze_image_handle_t image);
void load_texels(ze_image_handle_t image);
void store_texels(ze_image_handle_t image);

// sampler_cache.c
void empty_sampler_cache(void);
void begin_sampling(ze_image_handle_t image);
void end_sampling(ze_image_handle_t image);

// view.c
cl_mem image_view(ze_image_handle_t image, enum view view);

struct _ze_sampler_handle_t {
    struct object object;
    cl_sampler sampler;
};
