// Modules, kernels, and what their SPIR-V says of them.
#pragma once
#include "memory.h"

enum parameter_kind { BY_VALUE, GLOBAL_POINTER, LOCAL_POINTER, IMAGE_HANDLE, SAMPLER_HANDLE };

struct parameter {
    enum parameter_kind kind;
    size_t size, offset; // In the kernel's block of values.
    ze_image_type_t image_type;
    enum view view;
    bool is_sampled; // A read-only image.
};

struct function {
    char *name;
    char attributes[256];
    uint32_t required_group[3], required_sub_group;
    struct parameter *parameters;
    uint32_t parameter_count;
    size_t values_size;
    cl_ulong local_size;
    pthread_mutex_t lock; // Of `kernel`, from setting its arguments to launching it.
    cl_kernel kernel;
};

struct spirv {
    uint32_t *words;
    size_t count;
};

struct _ze_module_handle_t {
    struct object object;
    bool large_buffers;
    struct spirv *inputs;
    uint32_t input_count;
    struct function *functions;
    uint32_t function_count;
    cl_program program;
};

// spirv.c
bool is_well_formed(const struct spirv *spirv);
bool specialise(struct spirv *spirv, const ze_module_constants_t *constants);
void add_functions(ze_module_handle_t module, const struct spirv *spirv);

// binary.c
void *write_binary(ze_module_handle_t module, size_t *size);
bool read_binary(ze_module_handle_t module, const uint8_t *bytes, size_t size);

struct argument {
    bool is_set;
    size_t local_size;
    void *object; // An allocation, image or sampler.
};

struct _ze_kernel_handle_t {
    struct object object;
    ze_module_handle_t module;
    struct function *function;
    size_t group[3], offset[3];
    ze_kernel_indirect_access_flags_t indirect_access;
    struct argument *arguments;
    char *values;
};
