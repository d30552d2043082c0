// Images, on the driver's memory and on DMA-BUFs.
#include "contract.h"

#include <stdlib.h>

// Descriptors that Debian 12's header lacks. The last is private to Intel's driver.
enum { PITCHED_IMAGE = 0x2001f, CUSTOM_PITCH = 0x20042, SRGB = 0x10006, IMAGE_TILING = 0x50006 };
struct pitched_image {
    uint32_t stype;
    const void *next;
    void *memory;
};
struct custom_pitch {
    uint32_t stype;
    const void *next;
    size_t row_pitch, slice_pitch;
};
struct srgb {
    uint32_t stype;
    const void *next;
    ze_bool_t srgb;
};
struct image_tiling {
    uint32_t stype;
    const void *next;
    bool linear;
    uint32_t mode;
    uint64_t row_pitch;
};

enum { WIDTH = 100, HEIGHT = 40, PITCH = 512, SIZE = 1 << 20 };
static const struct custom_pitch pitch = {CUSTOM_PITCH, .row_pitch = PITCH};
static ze_image_handle_t image;

static ze_image_desc_t rgba8(ze_image_type_t type, const void *chain) {
    return (ze_image_desc_t){ZE_STRUCTURE_TYPE_IMAGE_DESC,
                             .pNext = chain,
                             .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
                             .type = type,
                             .format = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM,
                                        ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                                        ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
                             .width = WIDTH,
                             .height = type == ZE_IMAGE_TYPE_BUFFER ? 1 : HEIGHT,
                             .depth = type == ZE_IMAGE_TYPE_3D ? 4 : 1};
}

static ze_result_t create(ze_image_desc_t desc) {
    return zeImageCreate(context, device, &desc, &image);
}

static ze_result_t create_2d(const void *chain) {
    return create(rgba8(ZE_IMAGE_TYPE_2D, chain));
}

static ze_result_t create_pitched(ze_image_type_t type, void *memory) {
    return create(rgba8(type, &(struct pitched_image){PITCHED_IMAGE, &pitch, memory}));
}

static ze_result_t read_region(ze_image_region_t region) {
    ZE(create_2d(NULL));
    return zeCommandListAppendImageCopyToMemory(list, device_memory(SIZE), image, &region, NULL, 0,
                                                NULL);
}

static outcome an_image_of_8_bit_floats(void) {
    ze_image_desc_t desc = rgba8(ZE_IMAGE_TYPE_2D, NULL);
    desc.format.type = ZE_IMAGE_FORMAT_TYPE_FLOAT;
    return create(desc);
}

static outcome an_unknown_descriptor_on_an_image(void) {
    return create_2d(&(ze_base_desc_t){(ze_structure_type_t)0x7ffe});
}

static outcome an_srgb_image(void) {
    return create_2d(&(struct srgb){SRGB, .srgb = true});
}

static outcome an_srgb_image_of_16_bit_channels(void) {
    struct srgb srgb = {SRGB, .srgb = true};
    ze_image_desc_t desc = rgba8(ZE_IMAGE_TYPE_2D, &srgb);
    desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16;
    return create(desc);
}

static outcome a_buffer_image_without_memory(void) {
    return create(rgba8(ZE_IMAGE_TYPE_BUFFER, NULL));
}

static outcome a_pitched_buffer_image(void) {
    struct pitched_image pitched = {PITCHED_IMAGE, .memory = device_memory(SIZE)};
    return create(rgba8(ZE_IMAGE_TYPE_BUFFER, &pitched));
}

static outcome a_pitched_2d_image(void) {
    return create_pitched(ZE_IMAGE_TYPE_2D, device_memory(SIZE));
}

static outcome a_pitched_3d_image(void) {
    return create_pitched(ZE_IMAGE_TYPE_3D, device_memory(SIZE));
}

static outcome a_pitched_image_on_memory_that_is_not_the_drivers(void) {
    return create_pitched(ZE_IMAGE_TYPE_2D, malloc(SIZE));
}

static outcome an_image_import_leaves_its_descriptor_open(void) {
    ze_external_memory_import_fd_t import = import_of(new_dma_buf(SIZE), NULL);
    ZE(create_2d(&import));
    return is_open(import.fd);
}

static outcome a_refused_image_import_leaves_its_descriptor_open(void) {
    ze_base_desc_t unknown = {(ze_structure_type_t)0x7ffe};
    ze_external_memory_import_fd_t import = import_of(new_dma_buf(SIZE), &unknown);
    REQUIRE(create_2d(&import) != OK);
    return is_open(import.fd);
}

static outcome an_image_import_with_its_tiling(void) {
    struct image_tiling tiling = {IMAGE_TILING, .linear = true, .mode = 3, .row_pitch = PITCH};
    ze_external_memory_import_fd_t import = import_of(new_dma_buf(SIZE), &tiling);
    return create_2d(&import);
}

static outcome an_image_import_larger_than_its_memory(void) {
    ze_external_memory_import_fd_t import = import_of(new_dma_buf(4096), NULL);
    return create_2d(&import);
}

static outcome an_image_import_of_a_closed_descriptor(void) {
    ze_external_memory_import_fd_t import = import_of(999, NULL);
    return create_2d(&import);
}

static outcome reading_a_region_of_an_image(void) {
    return read_region((ze_image_region_t){1, 1, 0, 10, 10, 1});
}

static outcome reading_a_region_of_depth_zero(void) {
    return read_region((ze_image_region_t){0, 0, 0, WIDTH, HEIGHT, 0});
}

const struct contract image_contracts[] = {
    ALWAYS(an_image_of_8_bit_floats, OK), // and made as one of integers
    ALWAYS(an_unknown_descriptor_on_an_image, ERROR(UNSUPPORTED_ENUMERATION)),
    CHANGED(an_srgb_image, ERROR(UNSUPPORTED_ENUMERATION), OK),
    CHANGED(an_srgb_image_of_16_bit_channels, ERROR(UNSUPPORTED_ENUMERATION),
            ERROR(UNSUPPORTED_IMAGE_FORMAT)),
    ALWAYS(a_buffer_image_without_memory, ERROR(INVALID_ARGUMENT)),
    CHANGED(a_pitched_buffer_image, ERROR(UNSUPPORTED_ENUMERATION), OK),
    CHANGED(a_pitched_2d_image, ERROR(UNSUPPORTED_ENUMERATION), OK),
    CHANGED(a_pitched_3d_image, ERROR(UNSUPPORTED_ENUMERATION), ERROR(INVALID_ARGUMENT)),
    CHANGED(a_pitched_image_on_memory_that_is_not_the_drivers, ERROR(UNSUPPORTED_ENUMERATION),
            ERROR(INVALID_ARGUMENT)),
    ALWAYS(an_image_import_leaves_its_descriptor_open, false),
    ALWAYS(a_refused_image_import_leaves_its_descriptor_open, true),
    CHANGED(an_image_import_with_its_tiling, ERROR(UNSUPPORTED_ENUMERATION), OK),
    ALWAYS(an_image_import_larger_than_its_memory, OK),
    ALWAYS(an_image_import_of_a_closed_descriptor, CRASH),
    ALWAYS(reading_a_region_of_an_image, OK),
    ALWAYS(reading_a_region_of_depth_zero, OK),
    {0},
};
