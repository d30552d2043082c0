// An OpenCL layer that makes the driver beneath it look like one for OpenCL 1.2, with a context
// property of its own.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch table;
static __typeof__(table.clGetPlatformInfo) next_platform_info;

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity,
                            void *value, size_t *size) {
    cl_int error = next_platform_info(platform, name, capacity, value, size);
    if (!error && name == CL_PLATFORM_VERSION && value)
        memcpy(value, "OpenCL 1.2", strlen("OpenCL 1.2"));
    return error;
}

enum { VA_API_DISPLAY = 0x4097, ONLY_DISPLAY = 77, INVALID_VA_API_ADAPTER = -1098 };

static __typeof__(table.clCreateContext) next_create_context;

static cl_context create_context(const cl_context_properties *given, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user_data, cl_int *error) {
    cl_context_properties others[32] = {0}, *end = others;
    for (const cl_context_properties *pair = given; pair && *pair; pair += 2) {
        if (pair[0] != VA_API_DISPLAY) {
            *end++ = pair[0];
            *end++ = pair[1];
        } else if (pair[1] != ONLY_DISPLAY) {
            *error = INVALID_VA_API_ADAPTER;
            return NULL;
        }
    }
    return next_create_context(given ? others : NULL, count, devices, notify, user_data, error);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                   const cl_icd_dispatch **our_table) {
    table = *target;
    next_platform_info = table.clGetPlatformInfo;
    table.clGetPlatformInfo = platform_info;
    next_create_context = table.clCreateContext;
    table.clCreateContext = create_context;
    // An old driver's table ends before these.
    table.clSetContextDestructorCallback = (void *)abort;
    table.clCreateCommandQueueWithProperties = (void *)abort;
    table.clCreateBufferWithProperties = (void *)abort;
    table.clCreateImageWithProperties = (void *)abort;
    *our_count = sizeof table / sizeof(void *);
    *our_table = &table;
    return CL_SUCCESS;
}
