// An OpenCL layer that presents every device as a GPU, for programs that share with no other kind.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

static cl_icd_dispatch next, ours;

static cl_device_type widened(cl_device_type type) {
    return type & CL_DEVICE_TYPE_GPU ? CL_DEVICE_TYPE_ALL : type;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                          cl_device_id *devices, cl_uint *count) {
    return next.clGetDeviceIDs(platform, widened(type), capacity, devices, count);
}

static cl_context context_from_type(const cl_context_properties *properties, cl_device_type type,
                                    void (*notify)(const char *, const void *, size_t, void *),
                                    void *data, cl_int *error) {
    return next.clCreateContextFromType(properties, widened(type), notify, data, error);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                          size_t *size) {
    cl_int error = next.clGetDeviceInfo(device, name, capacity, value, size);
    if (!error && name == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return error;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *size) {
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && capacity < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size)
        *size = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                   const cl_icd_dispatch **our_table) {
    cl_uint known = sizeof next / sizeof(void *);
    *our_count = count < known ? count : known;
    memcpy(&next, target, *our_count * sizeof(void *));
    ours = next;
    ours.clGetDeviceIDs = get_devices;
    ours.clCreateContextFromType = context_from_type;
    ours.clGetDeviceInfo = device_info;
    *our_table = &ours;
    return CL_SUCCESS;
}
