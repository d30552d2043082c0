// The commands that write memory and images without a kernel.
#include "command.h"
#include "memory.h"

// One end of a copy.
struct block {
    char *start;
    size_t row_pitch, slice_pitch;
    void *owner;
};

struct copy {
    struct command command;
    struct block to, from;
    size_t extent[3]; // Bytes, rows, slices.
    char snapshot[];  // Of a source that cannot be pinned.
};

static char *row_of(const struct block *block, size_t y, size_t z) {
    return block->start + y * block->row_pitch + z * block->slice_pitch;
}

static bool is_image(const struct object *owner) { return owner && owner->kind == IMAGE; }

static bool run_copy(struct command *command, cl_command_queue *queue) {
    struct copy *copy = (struct copy *)command;
    bool reads_image = is_image(copy->from.owner) && !is_image(copy->to.owner);
    if (reads_image && !is_before(BUILD_24_45) && is_before(BUILD_26_22))
        empty_sampler_cache();
    for (size_t z = 0; z < copy->extent[2]; z++)
        for (size_t y = 0; y < copy->extent[1]; y++)
            memmove(row_of(&copy->to, y, z), row_of(&copy->from, y, z), copy->extent[0]);
    return true;
}

static ze_result_t append_as(struct copy *copy, ze_command_list_handle_t list, struct block to,
                             struct block from, const size_t extent[3], EVENT_PARAMETERS) {
    copy->to = to;
    copy->from = from;
    memcpy(copy->extent, extent, sizeof copy->extent);
    hold(&copy->command, to.owner);
    hold(&copy->command, from.owner);
    return append(list, &copy->command, EVENTS);
}

static ze_result_t append_copy(ze_command_list_handle_t list, struct block to, struct block from,
                               const size_t extent[3], EVENT_PARAMETERS) {
    return append_as(new_command(sizeof(struct copy), run_copy), list, to, from, extent, EVENTS);
}

// Before Xe2, Intel's driver reaches memory through a surface of at most 4 GiB.
enum surface_start { AT_POINTER, AT_ALLOCATION };

static ze_result_t check_reach(const struct span *span, size_t size, enum surface_start start) {
    if (!span->allocation || span->allocation->size <= 4 * GIB)
        return OK;
    if (is_before(BUILD_24_22))
        return violation("this runtime clips transfers in an allocation above 4 GiB");
    size_t offset = span->bytes - span->allocation->bytes;
    if (start == AT_ALLOCATION && offset + size > 4 * GIB)
        return violation("%zu bytes at offset %zu would wrap round at 4 GiB", size, offset);
    return OK;
}

static ze_result_t memory_block(const char *address, size_t row_pitch, size_t slice_pitch,
                                const size_t extent[3], struct block *out) {
    struct span span;
    size_t size = (extent[2] - 1) * slice_pitch + (extent[1] - 1) * row_pitch + extent[0];
    TRY(find_span(address, size, &span));
    TRY(check_reach(&span, size, AT_ALLOCATION));
    *out = (struct block){span.bytes, row_pitch, slice_pitch, span.allocation};
    return OK;
}

// Like Intel's driver, this reads a source that it cannot pin at once, out of the list's order.
static ze_result_t copy_memory(ze_command_list_handle_t list, void *destination, const void *source,
                               size_t size, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendMemoryCopy, FALLIBLE);
    struct span to, from;
    TRY(find_span(destination, size, &to) ?: check_reach(&to, size, AT_POINTER));
    TRY(find_span(source, size, &from) ?: check_reach(&from, size, AT_POINTER));
    if (!can_pin(&to))
        return switches.runtime_22 ? violation("the destination of a copy cannot be pinned")
                                   : FAILURE(OUT_OF_DEVICE_MEMORY);
    size_t snapshot_size = can_pin(&from) ? 0 : size;
    struct copy *copy = new_command(sizeof *copy + snapshot_size, run_copy);
    if (snapshot_size)
        from.bytes = memcpy(copy->snapshot, source, size);
    return append_as(copy, list, (struct block){to.bytes, .owner = to.allocation},
                     (struct block){from.bytes, .owner = from.allocation}, (size_t[]){size, 1, 1},
                     EVENTS);
}

static ze_result_t region_block(const char *base, const ze_copy_region_t *region, size_t row_pitch,
                                size_t slice_pitch, const size_t extent[3], struct block *out) {
    // Runtime 22 copies a single slice with a kernel that knows of no z.
    size_t z = switches.runtime_22 && extent[2] == 1 ? 0 : region->originZ;
    const char *start = base + region->originX + region->originY * row_pitch + z * slice_pitch;
    return memory_block(start, row_pitch, slice_pitch, extent, out);
}

static ze_result_t copy_region(ze_command_list_handle_t list, void *destination,
                               const ze_copy_region_t *to_region, uint32_t to_pitch,
                               uint32_t to_slice_pitch, const void *source,
                               const ze_copy_region_t *from_region, uint32_t from_pitch,
                               uint32_t from_slice_pitch, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendMemoryCopyRegion, FALLIBLE);
    struct block to, from;
    size_t extent[3] = {from_region->width, from_region->height, MAX(from_region->depth, 1)};
    if (!extent[0] || !extent[1])
        return FAILURE(INVALID_ARGUMENT);
    if ((to_slice_pitch && !to_pitch) || (from_slice_pitch && !from_pitch))
        return violation("a region has a slice pitch but no row pitch");
    TRY(region_block(destination, to_region, to_pitch, to_slice_pitch, extent, &to));
    TRY(region_block(source, from_region, from_pitch, from_slice_pitch, extent, &from));
    return append_copy(list, to, from, extent, EVENTS);
}

// A null region is the whole image.
static ze_result_t image_block(ze_image_handle_t image, const ze_image_region_t *region,
                               struct block *out, size_t extent[3]) {
    TRY(check(image, IMAGE));
    ze_image_region_t whole = {0, 0, 0, image->extent[0], image->extent[1], image->extent[2]};
    region = region ?: &whole;
    size_t origin[3] = {region->originX, region->originY, region->originZ};
    size_t size[3] = {region->width, region->height, region->depth};
    for (int i = 0; i < 3; i++) {
        if (!size[i])
            return FAILURE(INVALID_ARGUMENT);
        if (origin[i] + size[i] > image->extent[i])
            return violation("a region reaches %zu on axis %d of an image that ends at %zu",
                             origin[i] + size[i], i, image->extent[i]);
        extent[i] = size[i];
    }
    extent[0] *= image->texel_size;
    *out = (struct block){image->texels, image->row_pitch, image->slice_pitch, image};
    out->start = row_of(out, origin[1], origin[2]) + origin[0] * image->texel_size;
    return OK;
}

static ze_result_t copy_image_region(ze_command_list_handle_t list, ze_image_handle_t destination,
                                     ze_image_handle_t source, const ze_image_region_t *to_region,
                                     const ze_image_region_t *from_region, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendImageCopyRegion, FALLIBLE);
    struct block to, from;
    size_t extent[3], to_extent[3];
    TRY(image_block(destination, to_region, &to, to_extent));
    TRY(image_block(source, from_region, &from, extent));
    if (memcmp(extent, to_extent, sizeof extent) || destination->texel_size != source->texel_size)
        return FAILURE(INVALID_ARGUMENT);
    return append_copy(list, to, from, extent, EVENTS);
}

static ze_result_t copy_image(ze_command_list_handle_t list, ze_image_handle_t destination,
                              ze_image_handle_t source, EVENT_PARAMETERS) {
    return copy_image_region(list, destination, source, NULL, NULL, EVENTS);
}

struct image_transfer {
    ze_image_handle_t image;
    const ze_image_region_t *region;
    const void *address;
    size_t row_pitch, slice_pitch;
    bool to_image;
};

// Given no pitch for the memory, Intel's driver uses the image's custom one, not a tight one.
static ze_result_t transfer_image(ze_command_list_handle_t list, struct image_transfer what,
                                  EVENT_PARAMETERS) {
    struct block texels, memory;
    size_t extent[3];
    TRY(image_block(what.image, what.region, &texels, extent));
    size_t row_pitch = what.row_pitch ?: what.image->custom_row_pitch ?: extent[0];
    size_t slice_pitch = what.slice_pitch ?: what.image->custom_slice_pitch ?: row_pitch * extent[1];
    TRY(memory_block(what.address, row_pitch, slice_pitch, extent, &memory));
    return what.to_image ? append_copy(list, texels, memory, extent, EVENTS)
                         : append_copy(list, memory, texels, extent, EVENTS);
}

static ze_result_t read_pitched(ze_command_list_handle_t list, void *address,
                                ze_image_handle_t image, const ze_image_region_t *region,
                                uint32_t row_pitch, uint32_t slice_pitch, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendImageCopyToMemoryExt, FALLIBLE);
    struct image_transfer what = {image, region, address, row_pitch, slice_pitch};
    return switches.runtime_22 ? FAILURE(UNSUPPORTED_FEATURE) : transfer_image(list, what, EVENTS);
}

static ze_result_t write_pitched(ze_command_list_handle_t list, ze_image_handle_t image,
                                 const void *address, const ze_image_region_t *region,
                                 uint32_t row_pitch, uint32_t slice_pitch, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendImageCopyFromMemoryExt, FALLIBLE);
    struct image_transfer what = {image, region, address, row_pitch, slice_pitch, .to_image = true};
    return switches.runtime_22 ? FAILURE(UNSUPPORTED_FEATURE) : transfer_image(list, what, EVENTS);
}

static ze_result_t read_image(ze_command_list_handle_t list, void *address, ze_image_handle_t image,
                              const ze_image_region_t *region, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendImageCopyToMemory, FALLIBLE);
    return transfer_image(list, (struct image_transfer){image, region, address}, EVENTS);
}

static ze_result_t write_image(ze_command_list_handle_t list, ze_image_handle_t image,
                               const void *address, const ze_image_region_t *region,
                               EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendImageCopyFromMemory, FALLIBLE);
    struct image_transfer what = {image, region, address, .to_image = true};
    return transfer_image(list, what, EVENTS);
}

struct fill {
    struct command command;
    char *start;
    size_t size, pattern_size;
    char pattern[];
};

static bool run_fill(struct command *command, cl_command_queue *queue) {
    struct fill *fill = (struct fill *)command;
    size_t done = MIN(fill->pattern_size, fill->size);
    memcpy(fill->start, fill->pattern, done);
    for (size_t more; done < fill->size; done += more) {
        more = MIN(done, fill->size - done);
        memcpy(fill->start + done, fill->start, more);
    }
    return true;
}

static bool run_timestamp(struct command *command, cl_command_queue *queue) {
    uint64_t ticks = device_ticks(TIMESTAMP_BITS);
    memcpy(((struct fill *)command)->start, &ticks, sizeof ticks);
    return true;
}

static ze_result_t fill_memory(ze_command_list_handle_t list, void *address, const void *pattern,
                               size_t pattern_size, size_t size, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendMemoryFill, FALLIBLE);
    struct span span;
    if (!pattern_size || !powerof2(pattern_size))
        return FAILURE(INVALID_SIZE);
    TRY(find_span(address, size, &span));
    if (!span.allocation)
        return FAILURE(INVALID_ARGUMENT);
    TRY(check_reach(&span, size, is_before(BUILD_24_39) ? AT_ALLOCATION : AT_POINTER));
    struct fill *fill = new_command(sizeof *fill + pattern_size, run_fill);
    fill->start = span.bytes;
    fill->size = size;
    fill->pattern_size = pattern_size;
    memcpy(fill->pattern, pattern, pattern_size);
    hold(&fill->command, span.allocation);
    return append(list, &fill->command, EVENTS);
}

static ze_result_t write_timestamp(ze_command_list_handle_t list, uint64_t *address,
                                   EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendWriteGlobalTimestamp, FALLIBLE);
    struct span span;
    TRY(find_span(address, sizeof *address, &span));
    struct fill *fill = new_command(sizeof *fill, run_timestamp);
    fill->command.keeps_its_place = true;
    fill->start = span.bytes;
    hold(&fill->command, span.allocation);
    return append(list, &fill->command, EVENTS);
}

void add_copy_entries(ze_command_list_dditable_t *table) {
    table->pfnAppendMemoryCopy = copy_memory;
    table->pfnAppendMemoryCopyRegion = copy_region;
    table->pfnAppendMemoryFill = fill_memory;
    table->pfnAppendImageCopy = copy_image;
    table->pfnAppendImageCopyRegion = copy_image_region;
    table->pfnAppendImageCopyToMemory = read_image;
    table->pfnAppendImageCopyFromMemory = write_image;
    table->pfnAppendImageCopyToMemoryExt = read_pitched;
    table->pfnAppendImageCopyFromMemoryExt = write_pitched;
    table->pfnAppendWriteGlobalTimestamp = write_timestamp;
}
