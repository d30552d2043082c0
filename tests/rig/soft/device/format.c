// Level Zero's image formats as the CPU runtime's.
#include "memory.h"

static const struct layout {
    size_t channels, channel_size;
} layouts[] = {
    [ZE_IMAGE_FORMAT_LAYOUT_8] = {1, 1},           [ZE_IMAGE_FORMAT_LAYOUT_16] = {1, 2},
    [ZE_IMAGE_FORMAT_LAYOUT_32] = {1, 4},          [ZE_IMAGE_FORMAT_LAYOUT_8_8] = {2, 1},
    [ZE_IMAGE_FORMAT_LAYOUT_16_16] = {2, 2},       [ZE_IMAGE_FORMAT_LAYOUT_32_32] = {2, 4},
    [ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8] = {4, 1},     [ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16] = {4, 2},
    [ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32] = {4, 4},
};

// By ze_image_format_type_t, then by the size of a channel.
static const cl_channel_type types[][5] = {
    {[1] = CL_UNSIGNED_INT8, [2] = CL_UNSIGNED_INT16, [4] = CL_UNSIGNED_INT32},
    {[1] = CL_SIGNED_INT8, [2] = CL_SIGNED_INT16, [4] = CL_SIGNED_INT32},
    {[1] = CL_UNORM_INT8, [2] = CL_UNORM_INT16},
    {[1] = CL_SNORM_INT8, [2] = CL_SNORM_INT16},
    {[2] = CL_HALF_FLOAT, [4] = CL_FLOAT},
};

enum restriction { ANY_TYPE, BYTES_ONLY, NO_INTEGERS };

static const struct order {
    size_t channels;
    const char *swizzle;
    cl_channel_order order, srgb_order;
    enum restriction restriction;
} orders[] = {
    {1, "R001", CL_R},
    {1, "000R", CL_A},
    {1, "RRR1", CL_LUMINANCE, .restriction = NO_INTEGERS},
    {1, "RRRR", CL_INTENSITY, .restriction = NO_INTEGERS},
    {2, "RG01", CL_RG},
    {2, "R00G", CL_RA},
    {4, "RGBA", CL_RGBA, CL_sRGBA},
    {4, "BGRA", CL_BGRA, CL_sBGRA, BYTES_ONLY},
};

// What the sampler returns for a swizzle: a channel that the layout lacks is 0, or 1 for alpha.
static char selected(ze_image_format_swizzle_t swizzle, size_t channels) {
    if (swizzle > 7)
        return '?';
    return (swizzle < channels ? "RGBA" : "0001010R")[swizzle];
}

bool translate_format(const ze_image_format_t *format, bool srgb, cl_image_format *out,
                      size_t *texel_size) {
    if (format->layout >= LENGTH(layouts) || format->type >= LENGTH(types))
        return false;
    struct layout layout = layouts[format->layout];
    cl_channel_type type = types[format->type][layout.channel_size];
    char swizzle[] = {selected(format->x, layout.channels), selected(format->y, layout.channels),
                      selected(format->z, layout.channels), selected(format->w, layout.channels),
                      0};
    for (const struct order *row = orders; row < orders + LENGTH(orders); row++) {
        if (row->channels != layout.channels || strcmp(row->swizzle, swizzle) != 0)
            continue;
        if ((row->restriction == BYTES_ONLY && layout.channel_size != 1) ||
            (row->restriction == NO_INTEGERS && format->type <= ZE_IMAGE_FORMAT_TYPE_SINT) ||
            (srgb && type != CL_UNORM_INT8))
            return false;
        *out = (cl_image_format){srgb ? row->srgb_order : row->order, type};
        *texel_size = layout.channels * layout.channel_size;
        return type && out->image_channel_order;
    }
    return false;
}
