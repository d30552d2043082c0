// Moves texels between an image's surface, which may be tiled, and the linear array that commands
// use.
#include "memory.h"

enum { TILE_SIZE = 4096, RUN = 16 }; // Every tiling keeps RUN bytes of a row together.

static const struct tile {
    size_t width, rows;
    unsigned x_bits; // The bits of an offset within the tile that come from x; y gives the rest.
} tiles[] = {[TILE_X] = {512, 8, 0x1ff}, [TILE_Y] = {128, 32, 0xe0f}, [TILE_4] = {128, 32, 0x2cf}};

static size_t offset_of(const struct surface *surface, size_t x, size_t y, size_t z) {
    size_t slice = surface->offset + z * surface->slice_pitch;
    if (surface->tiling == LINEAR)
        return slice + y * surface->row_pitch + x;
    struct tile tile = tiles[surface->tiling];
    size_t offset =
        slice + y / tile.rows * tile.rows * surface->row_pitch + x / tile.width * TILE_SIZE;
    for (unsigned bit = 1; bit < TILE_SIZE; bit <<= 1) {
        size_t *source = bit & tile.x_bits ? &x : &y;
        offset += *source & 1 ? bit : 0;
        *source >>= 1;
    }
    return offset;
}

static bool is_plain_array(ze_image_handle_t image) {
    const struct surface *surface = &image->surface;
    size_t row = image->extent[0] * image->texel_size;
    size_t end = offset_of(surface, row, image->extent[1] - 1, image->extent[2] - 1);
    return surface->tiling == LINEAR && end <= image->allocation->size &&
           surface->row_pitch >= row && surface->row_pitch % image->texel_size == 0 &&
           surface->slice_pitch >= surface->row_pitch * image->extent[1] &&
           surface->slice_pitch % surface->row_pitch == 0;
}

void place_texels(ze_image_handle_t image) {
    image->is_copy = image->loses_flat_runs || !is_plain_array(image);
    if (image->is_copy) {
        image->row_pitch = image->extent[0] * image->texel_size;
        image->slice_pitch = image->row_pitch * image->extent[1];
        image->texels = zeroed(image->slice_pitch * image->extent[2]);
    } else {
        image->row_pitch = image->surface.row_pitch;
        image->slice_pitch = image->surface.slice_pitch;
        image->texels = image->allocation->bytes + image->surface.offset;
    }
}

// Texels that lie beyond the allocation are left out, as a GPU's scratch page would swallow them.
static void transfer(ze_image_handle_t image, bool to_surface) {
    char *texel = image->texels;
    for (size_t z = 0; z < image->extent[2]; z++)
        for (size_t y = 0; y < image->extent[1]; y++)
            for (size_t x = 0, run; x < image->row_pitch; x += run, texel += run) {
                run = MIN(RUN, image->row_pitch - x);
                size_t offset = offset_of(&image->surface, x, y, z);
                char *stored = image->allocation->bytes + offset;
                if (offset + run > image->allocation->size)
                    memset(texel, 0, run);
                else
                    memcpy(to_surface ? stored : texel, to_surface ? texel : stored, run);
            }
}

// A GPU that compresses keeps a run of equal texels elsewhere, and noise where it is.
static void lose_flat_runs(ze_image_handle_t image) {
    enum { COMPRESSED_RUN = 64 };
    for (size_t row = 0; row < image->extent[1] * image->extent[2]; row++)
        for (size_t x = 0; x + COMPRESSED_RUN <= image->row_pitch; x += COMPRESSED_RUN) {
            char *run = image->texels + row * image->row_pitch + x;
            if (memcmp(run, run + image->texel_size, COMPRESSED_RUN - image->texel_size) == 0)
                memset(run, 0, COMPRESSED_RUN);
        }
}

void load_texels(ze_image_handle_t image) {
    if (image->is_copy)
        transfer(image, false);
    if (image->loses_flat_runs)
        lose_flat_runs(image);
}

void store_texels(ze_image_handle_t image) {
    if (image->is_copy)
        transfer(image, true);
}
