// An OpenCL layer that gives the driver beneath it an enqueue function which zeglass cannot know,
// and counts the callbacks and user events that the driver is asked for.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdatomic.h>
#include <string.h>

static cl_icd_dispatch table, next;
static atomic_long asked;

static cl_int fill_word(cl_command_queue queue, cl_mem buffer, cl_uint word, cl_uint count,
                        const cl_event *waits, cl_event *event) {
    return next.clEnqueueFillBuffer(queue, buffer, &word, sizeof word, 0, sizeof word, count, waits,
                                    event);
}

static long count_asked(void) { return asked; }

static void *function_address(cl_platform_id platform, const char *name) {
    if (!strcmp(name, "clEnqueueFillWordTEST"))
        return fill_word;
    if (!strcmp(name, "clCountAskedTEST"))
        return count_asked;
    return next.clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_event create_user_event(cl_context context, cl_int *error) {
    asked++;
    return next.clCreateUserEvent(context, error);
}

static cl_int set_event_callback(cl_event event, cl_int status,
                                 void (*notify)(cl_event, cl_int, void *), void *user_data) {
    asked++;
    return next.clSetEventCallback(event, status, notify, user_data);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size) {
    if (name != CL_LAYER_API_VERSION)
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                   const cl_icd_dispatch **our_table) {
    table = next = *target;
    table.clGetExtensionFunctionAddressForPlatform = function_address;
    table.clCreateUserEvent = create_user_event;
    table.clSetEventCallback = set_event_callback;
    *our_count = sizeof table / sizeof(void *);
    *our_table = &table;
    return CL_SUCCESS;
}
