// Images and samplers as the CPU runtime's kernels take them.
#include "memory.h"

// The runtime works in the texels where they are, at any alignment. It cannot write sRGB.
static cl_mem_flags flags_of(ze_image_handle_t image) {
    cl_channel_order order = image->format.image_channel_order;
    bool srgb = order == CL_sRGBA || order == CL_sBGRA;
    return CL_MEM_USE_HOST_PTR | (srgb ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE);
}

static cl_mem buffer_view(ze_image_handle_t image) {
    cl_mem buffer = cpu.api->clCreateBuffer(
        cpu.context, flags_of(image), image->extent[0] * image->texel_size, image->texels, NULL);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, image->extent[0], .buffer = buffer};
    cl_mem view = cpu.api->clCreateImage(cpu.context, 0, &image->format, &shape, NULL, NULL);
    cpu.api->clReleaseMemObject(buffer);
    return view;
}

static cl_image_desc shape_of(ze_image_handle_t image) {
    size_t *extent = image->extent, row = image->row_pitch, slice = image->slice_pitch;
    switch (image->type) {
    case ZE_IMAGE_TYPE_1DARRAY:
        return (cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, extent[0], 0, 0, extent[1], row, row};
    case ZE_IMAGE_TYPE_2D:
        return (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, extent[0], extent[1], 0, 0, row};
    case ZE_IMAGE_TYPE_2DARRAY:
        return (cl_image_desc){
            CL_MEM_OBJECT_IMAGE2D_ARRAY, extent[0], extent[1], 0, extent[2], row, slice};
    case ZE_IMAGE_TYPE_3D:
        return (cl_image_desc){
            CL_MEM_OBJECT_IMAGE3D, extent[0], extent[1], extent[2], 0, row, slice};
    default:
        return (cl_image_desc){CL_MEM_OBJECT_IMAGE1D, extent[0]};
    }
}

static cl_mem new_view(ze_image_handle_t image, enum view view) {
    if (view == BUFFER_VIEW)
        return buffer_view(image);
    cl_image_format format = image->format;
    cl_image_desc shape = shape_of(image);
    if (view == DEPTH_VIEW && format.image_channel_order == CL_R)
        format.image_channel_order = CL_DEPTH;
    return cpu.api->clCreateImage(cpu.context, flags_of(image), &format, &shape, image->texels,
                                  NULL);
}

cl_mem image_view(ze_image_handle_t image, enum view view) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!image->views[view])
        image->views[view] = new_view(image, view);
    pthread_mutex_unlock(&lock);
    return image->views[view];
}

static void finalize_sampler(void *object) {
    if (!cpu.exiting)
        cpu.api->clReleaseSampler(((ze_sampler_handle_t)object)->sampler);
}

static ze_result_t create_sampler(ze_context_handle_t context, ze_device_handle_t device,
                                  const ze_sampler_desc_t *desc, ze_sampler_handle_t *out) {
    ENTER(zeSamplerCreate, FALLIBLE);
    static const cl_addressing_mode modes[] = {
        [ZE_SAMPLER_ADDRESS_MODE_NONE] = CL_ADDRESS_NONE,
        [ZE_SAMPLER_ADDRESS_MODE_REPEAT] = CL_ADDRESS_REPEAT,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP] = CL_ADDRESS_CLAMP_TO_EDGE,
        [ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = CL_ADDRESS_CLAMP,
        [ZE_SAMPLER_ADDRESS_MODE_MIRROR] = CL_ADDRESS_MIRRORED_REPEAT,
    };
    TRY(check(context, CONTEXT));
    if (desc->addressMode >= LENGTH(modes) || desc->filterMode > ZE_SAMPLER_FILTER_MODE_LINEAR)
        return FAILURE(INVALID_ARGUMENT);
    if (!start_cpu())
        return FAILURE(DEPENDENCY_UNAVAILABLE);
    cl_filter_mode filter = desc->filterMode ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
    cl_sampler sampler = cpu.api->clCreateSampler(cpu.context, desc->isNormalized != 0,
                                                  modes[desc->addressMode], filter, NULL);
    if (!sampler)
        return FAILURE(INVALID_ARGUMENT);
    *out = new_object(SAMPLER, sizeof **out, finalize_sampler);
    (*out)->sampler = sampler;
    return OK;
}

static ze_result_t destroy_sampler(ze_sampler_handle_t sampler) {
    ENTER(zeSamplerDestroy, RELEASES);
    return destroy(sampler, SAMPLER);
}

TABLE(Sampler, sampler) {
    table->pfnCreate = create_sampler;
    table->pfnDestroy = destroy_sampler;
    return OK;
}
