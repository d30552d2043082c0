// A cache through which kernels read images, and which no write reaches. It is large enough for
// every image. Submission is direct, so nothing empties it but what the runtime's build does.
#include "memory.h"

static _Atomic uint64_t epoch = 1;

void empty_sampler_cache(void) { epoch += switches.sampler_cache != STUCK_CACHE; }

static size_t span_of(ze_image_handle_t image) {
    return (image->extent[2] - 1) * image->slice_pitch + (image->extent[1] - 1) * image->row_pitch +
           image->extent[0] * image->texel_size;
}

static void exchange(ze_image_handle_t image) {
    for (size_t i = 0, size = span_of(image); i < size; i++) {
        char byte = image->texels[i];
        image->texels[i] = image->cached_texels[i];
        image->cached_texels[i] = byte;
    }
}

// The cached texels take the place of the image's until end_sampling.
void begin_sampling(ze_image_handle_t image) {
    if (!is_before(BUILD_26_22))
        empty_sampler_cache();
    if (image->cache_epoch != epoch) {
        free(image->cached_texels);
        image->cached_texels = duplicate(image->texels, span_of(image));
        image->cache_epoch = epoch;
    }
    exchange(image);
}

void end_sampling(ze_image_handle_t image) { exchange(image); }
