// Images: with memory of their own, imported from a DMA-BUF, or laid over an allocation.
#include "memory.h"

// Descriptors that are newer than Debian 12's headers, or private to Intel's driver.
enum {
    PITCHED_DESC = 0x2001f,
    CUSTOM_PITCH_DESC = 0x20042,
    TILING_DESC = 0x50006,
};
struct pitched_desc {
    ze_base_desc_t base;
    void *address;
};
struct custom_pitch_desc {
    ze_base_desc_t base;
    size_t row_pitch, slice_pitch;
};
struct tiling_desc {
    ze_base_desc_t base;
    bool linear;
    enum { MODE_X = 0, MODE_Y = 1, MODE_4 = 4 } mode;
    uint64_t row_pitch;
};

struct extensions {
    const ze_external_memory_import_fd_t *import;
    const ze_srgb_ext_desc_t *srgb;
    const struct pitched_desc *pitched;
    const struct custom_pitch_desc *pitch;
    const struct tiling_desc *tiling;
};

static ze_result_t read_extensions(const ze_base_desc_t *next, struct extensions *out) {
    for (; next; next = next->pNext) {
        const void *desc = next;
        unsigned type = next->stype;
        if (type == ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD)
            out->import = desc;
        else if (switches.runtime_22)
            return FAILURE(UNSUPPORTED_ENUMERATION);
        else if (type == ZE_STRUCTURE_TYPE_SRGB_EXT_DESC)
            out->srgb = desc;
        else if (type == PITCHED_DESC)
            out->pitched = desc;
        else if (type == CUSTOM_PITCH_DESC)
            out->pitch = desc;
        else if (type == TILING_DESC)
            out->tiling = desc;
        else
            return FAILURE(UNSUPPORTED_ENUMERATION);
    }
    return OK;
}

static bool is_one_dimensional(ze_image_type_t type) {
    return type == ZE_IMAGE_TYPE_1D || type == ZE_IMAGE_TYPE_1DARRAY ||
           type == ZE_IMAGE_TYPE_BUFFER;
}

static ze_result_t read_extent(const ze_image_desc_t *desc, size_t extent[3]) {
    const struct {
        size_t extent[3], limit[3];
    } types[] = {
        [ZE_IMAGE_TYPE_1D] = {{desc->width, 1, 1}, {MAX_IMAGE_2D, 1, 1}},
        [ZE_IMAGE_TYPE_1DARRAY] = {{desc->width, desc->arraylevels, 1},
                                   {MAX_IMAGE_2D, MAX_IMAGE_LAYERS, 1}},
        [ZE_IMAGE_TYPE_2D] = {{desc->width, desc->height, 1}, {MAX_IMAGE_2D, MAX_IMAGE_2D, 1}},
        [ZE_IMAGE_TYPE_2DARRAY] = {{desc->width, desc->height, desc->arraylevels},
                                   {MAX_IMAGE_2D, MAX_IMAGE_2D, MAX_IMAGE_LAYERS}},
        [ZE_IMAGE_TYPE_3D] = {{desc->width, desc->height, desc->depth},
                              {MAX_IMAGE_3D, MAX_IMAGE_3D, MAX_IMAGE_3D}},
        [ZE_IMAGE_TYPE_BUFFER] = {{desc->width, 1, 1}, {MAX_IMAGE_BUFFER, 1, 1}},
    };
    if (desc->type >= LENGTH(types))
        return FAILURE(INVALID_ARGUMENT);
    for (int i = 0; i < 3; i++) {
        extent[i] = types[desc->type].extent[i];
        if (!extent[i] || extent[i] > types[desc->type].limit[i])
            return FAILURE(UNSUPPORTED_SIZE);
    }
    return desc->miplevels > 1 ? FAILURE(UNSUPPORTED_FEATURE) : OK;
}

// Told nothing, Intel's driver takes an imported surface for Y-tiled, with a pitch of its own.
static enum tiling choose_tiling(ze_image_type_t type, const struct extensions *with) {
    if (!with->import)
        return LINEAR;
    if (!with->tiling)
        return is_one_dimensional(type) ? LINEAR : TILE_Y;
    if (with->tiling->linear)
        return LINEAR;
    return with->tiling->mode == MODE_X ? TILE_X : with->tiling->mode == MODE_4 ? TILE_4 : TILE_Y;
}

static size_t slice_pitch_of(ze_image_handle_t image) {
    size_t rows = image->extent[1];
    return image->surface.row_pitch * (image->surface.tiling == LINEAR ? rows : roundup(rows, 32));
}

static void lay_out(ze_image_handle_t image, const struct extensions *with) {
    struct surface *surface = &image->surface;
    surface->tiling = choose_tiling(image->type, with);
    size_t alignment = surface->tiling == LINEAR ? 64 : surface->tiling == TILE_X ? 512 : 128;
    if (with->pitch) {
        image->custom_row_pitch = with->pitch->row_pitch;
        image->custom_slice_pitch = with->pitch->slice_pitch;
    }
    bool layers_are_rows = image->type == ZE_IMAGE_TYPE_1DARRAY;
    surface->row_pitch = with->tiling && with->tiling->row_pitch ? with->tiling->row_pitch
                         : layers_are_rows && image->custom_slice_pitch ? image->custom_slice_pitch
                         : image->custom_row_pitch ?: roundup(image->extent[0] * image->texel_size, alignment);
    bool has_slices = image->extent[2] > 1 && image->custom_slice_pitch;
    surface->slice_pitch = has_slices ? image->custom_slice_pitch : slice_pitch_of(image);
}

static void misread(ze_image_handle_t image) {
    struct surface *surface = &image->surface;
    switch (switches.misread) {
    case READS_RIGHT:
    case PRIVATE_WRITES:
        break;
    case UNSEEN_COMPRESSION:
        image->loses_flat_runs = true;
        break;
    case WRONG_PITCH:
        surface->row_pitch += 64;
        surface->slice_pitch = slice_pitch_of(image);
        break;
    case ASSUMED_TILING:
        surface->tiling = TILE_Y;
        surface->row_pitch = roundup(surface->row_pitch, 128);
        surface->slice_pitch = slice_pitch_of(image);
        break;
    case IGNORED_OFFSET:
        surface->offset = 0;
        break;
    case IGNORED_SLICE_PITCH:
        *(image->type == ZE_IMAGE_TYPE_1DARRAY ? &surface->row_pitch : &surface->slice_pitch) = 0;
        break;
    }
}

// Intel's driver lays only 2D and buffer images over an allocation. Here every type can be, so that
// the sharing of layers and slices without a copy can be tested.
static ze_result_t find_memory(ze_image_handle_t image, const struct extensions *with) {
    if (with->pitched) {
        image->allocation = retain(find_allocation(with->pitched->address));
        if (!image->allocation)
            return FAILURE(INVALID_ARGUMENT);
        image->surface.offset = (char *)with->pitched->address - image->allocation->address;
        return OK;
    }
    if (image->type == ZE_IMAGE_TYPE_BUFFER)
        return FAILURE(INVALID_ARGUMENT);
    if (with->import) {
        ze_result_t result = import_allocation(with->import, &image->allocation);
        if (result == FAILURE(INVALID_ARGUMENT))
            return violation("an image is imported from %d, which is no DMA-BUF", with->import->fd);
        TRY(result);
        close(with->import->fd);
        image->owns_import = true;
        return OK;
    }
    size_t size = image->surface.slice_pitch * image->extent[2];
    // A GPU drops a write outside an image and the CPU runtime does not. Rows to the end of a tile
    // catch those of kernels that round their range up to whole work-groups.
    if (image->type == ZE_IMAGE_TYPE_2D)
        size = image->surface.row_pitch * roundup(image->extent[1], 32);
    if (size <= switches.memory)
        image->allocation = new_allocation(ZE_MEMORY_TYPE_HOST, size, 0);
    return image->allocation ? OK : FAILURE(OUT_OF_DEVICE_MEMORY);
}

static void finalize(void *object) {
    ze_image_handle_t image = object;
    for (enum view view = 0; view < VIEWS; view++)
        if (image->views[view] && !cpu.exiting)
            cpu.api->clReleaseMemObject(image->views[view]);
    if (image->is_copy)
        free(image->texels);
    free(image->cached_texels);
    release(image->allocation);
}

static ze_result_t initialise(ze_image_handle_t image, const ze_image_desc_t *desc) {
    struct extensions with = {0};
    TRY(read_extensions(desc->pNext, &with));
    bool srgb = with.srgb && with.srgb->sRGB;
    if (!translate_format(&desc->format, srgb, &image->format, &image->texel_size))
        return FAILURE(UNSUPPORTED_IMAGE_FORMAT);
    TRY(read_extent(desc, image->extent));
    image->type = desc->type;
    lay_out(image, &with);
    TRY(find_memory(image, &with));
    if (image->allocation->outside && image->type != ZE_IMAGE_TYPE_BUFFER)
        misread(image);
    place_texels(image);
    return OK;
}

static ze_result_t create(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_image_desc_t *desc, ze_image_handle_t *out) {
    ENTER(zeImageCreate, FALLIBLE);
    TRY(check(context, CONTEXT));
    ze_image_handle_t image = new_object(IMAGE, sizeof *image, finalize);
    ze_result_t result = initialise(image, desc);
    if (result == OK)
        *out = image;
    else
        release(image);
    return result;
}

static ze_result_t destroy_image(ze_image_handle_t image) {
    ENTER(zeImageDestroy, RELEASES);
    TRY(check(image, IMAGE));
    if (image->owns_import && switches.runtime_22)
        break_other_imports(image->allocation);
    return destroy(image, IMAGE);
}

static ze_result_t properties(ze_device_handle_t device, const ze_image_desc_t *desc,
                              ze_image_properties_t *out) {
    ENTER(zeImageGetProperties, FALLIBLE);
    cl_image_format format;
    size_t size;
    bool exists = translate_format(&desc->format, false, &format, &size);
    out->samplerFilterFlags = exists ? ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR : 0;
    return OK;
}

TABLE(Image, image) {
    table->pfnCreate = create;
    table->pfnDestroy = destroy_image;
    table->pfnGetProperties = properties;
    return OK;
}
