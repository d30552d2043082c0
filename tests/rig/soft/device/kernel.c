// Kernels: their properties, and the arguments and sizes that the next launch will take.
#include "program.h"

atomic_long last_indirect_access;

static void finalize(void *object) {
    ze_kernel_handle_t kernel = object;
    for (uint32_t i = 0; i < kernel->function->parameter_count; i++)
        release(kernel->arguments[i].object);
    free(kernel->arguments);
    free(kernel->values);
    release(kernel->module);
}

// Asked before any local argument is set, so that the size is the kernel's own.
static bool prepare(struct function *function, cl_program program) {
    pthread_mutex_lock(&function->lock);
    if (!function->kernel &&
        (function->kernel = cpu.api->clCreateKernel(program, function->name, NULL)))
        cpu.api->clGetKernelWorkGroupInfo(function->kernel, cpu.device, CL_KERNEL_LOCAL_MEM_SIZE,
                                          sizeof function->local_size, &function->local_size, NULL);
    pthread_mutex_unlock(&function->lock);
    return function->kernel;
}

static ze_result_t create(ze_module_handle_t module, const ze_kernel_desc_t *desc,
                          ze_kernel_handle_t *out) {
    ENTER(zeKernelCreate, FALLIBLE);
    TRY(check(module, MODULE));
    struct function *function = module->functions, *end = function + module->function_count;
    while (function < end && strcmp(function->name, desc->pKernelName) != 0)
        function++;
    if (function == end || !prepare(function, module->program))
        return FAILURE(INVALID_KERNEL_NAME);
    ze_kernel_handle_t kernel = *out = new_object(KERNEL, sizeof **out, finalize);
    kernel->module = retain(module);
    kernel->function = function;
    kernel->arguments = zeroed(function->parameter_count * sizeof *kernel->arguments);
    kernel->values = zeroed(function->values_size);
    for (int i = 0; i < 3; i++)
        kernel->group[i] = function->required_group[i] ?: 1;
    return OK;
}

static ze_result_t destroy_kernel(ze_kernel_handle_t kernel) {
    ENTER(zeKernelDestroy, RELEASES);
    return destroy(kernel, KERNEL);
}

static ze_result_t set_group_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    ENTER(zeKernelSetGroupSize, FALLIBLE);
    TRY(check(kernel, KERNEL));
    const uint32_t *required = kernel->function->required_group;
    if (!x || !y || !z)
        return FAILURE(INVALID_ARGUMENT);
    if ((double)x * y * z > MAX_GROUP_SIZE ||
        (required[0] && (x != required[0] || y != required[1] || z != required[2])))
        return FAILURE(INVALID_GROUP_SIZE_DIMENSION);
    memcpy(kernel->group, (size_t[]){x, y, z}, sizeof kernel->group);
    return OK;
}

// Like Intel's, the suggestion ignores a required size.
static ze_result_t suggest_group_size(ze_kernel_handle_t kernel, uint32_t width, uint32_t height,
                                      uint32_t depth, uint32_t *x, uint32_t *y, uint32_t *z) {
    ENTER(zeKernelSuggestGroupSize, FALLIBLE);
    TRY(check(kernel, KERNEL));
    uint32_t global[] = {width, height, depth}, *out[] = {x, y, z}, room = MAX_GROUP_SIZE;
    for (int i = 0; i < 3; i++) {
        uint32_t size = MAX(MIN(room, global[i]), 1);
        while (global[i] % size)
            size--;
        *out[i] = size;
        room /= size;
    }
    return OK;
}

static ze_result_t set_global_offset(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                     uint32_t z) {
    ENTER(zeKernelSetGlobalOffsetExp, FALLIBLE);
    TRY(check(kernel, KERNEL));
    memcpy(kernel->offset, (size_t[]){x, y, z}, sizeof kernel->offset);
    return OK;
}

// What a pointer, image or sampler argument refers to, and what the CPU runtime is given for it.
struct binding {
    void *object, *value;
};

static ze_result_t bind_pointer(void *address, struct binding *out) {
    struct span span;
    TRY(find_span(address, 0, &span));
    *out = (struct binding){span.allocation, span.bytes};
    return span.allocation || !is_before(BUILD_23_35) ? OK : FAILURE(INVALID_ARGUMENT);
}

static ze_result_t bind_image(ze_image_handle_t image, const struct parameter *parameter,
                              struct binding *out) {
    TRY(check(image, IMAGE));
    ze_image_type_t type = image->type == ZE_IMAGE_TYPE_BUFFER ? ZE_IMAGE_TYPE_1D : image->type;
    if (type != parameter->image_type)
        return violation("an image of type %d is given for one of type %d", type,
                         parameter->image_type);
    *out = (struct binding){image, image_view(image, parameter->view)};
    return out->value ? OK
                      : refusal(FAILURE(UNSUPPORTED_IMAGE_FORMAT),
                                "the CPU runtime cannot view this image");
}

static ze_result_t bind(const struct parameter *parameter, void *handle, struct binding *out) {
    if (parameter->kind == GLOBAL_POINTER)
        return handle ? bind_pointer(handle, out) : OK;
    if (parameter->kind == IMAGE_HANDLE)
        return bind_image(handle, parameter, out);
    TRY(check(handle, SAMPLER));
    *out = (struct binding){handle, ((ze_sampler_handle_t)handle)->sampler};
    return OK;
}

// As in Intel's driver, a value of the wrong size is taken without complaint.
static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                const void *value) {
    ENTER(zeKernelSetArgumentValue, FALLIBLE);
    TRY(check(kernel, KERNEL));
    if (index >= kernel->function->parameter_count)
        return FAILURE(INVALID_ARGUMENT);
    const struct parameter *parameter = &kernel->function->parameters[index];
    struct argument *argument = &kernel->arguments[index];
    char *slot = kernel->values + parameter->offset;
    if (parameter->kind == LOCAL_POINTER) {
        argument->local_size = size;
    } else if (parameter->kind == BY_VALUE) {
        if (!size)
            return FAILURE(INVALID_ARGUMENT);
        memset(slot, 0, parameter->size);
        if (value)
            memcpy(slot, value, MIN(size, parameter->size));
    } else {
        struct binding binding = {0};
        void *handle = NULL;
        if (value)
            memcpy(&handle, value, sizeof handle);
        TRY(bind(parameter, handle, &binding));
        retain(binding.object);
        release(argument->object);
        argument->object = binding.object;
        memcpy(slot, &binding.value, sizeof binding.value);
    }
    argument->is_set = true;
    return OK;
}

static ze_result_t set_indirect_access(ze_kernel_handle_t kernel,
                                       ze_kernel_indirect_access_flags_t flags) {
    ENTER(zeKernelSetIndirectAccess, FALLIBLE);
    TRY(check(kernel, KERNEL));
    kernel->indirect_access |= flags;
    last_indirect_access = flags;
    return OK;
}

static ze_result_t get_indirect_access(ze_kernel_handle_t kernel,
                                       ze_kernel_indirect_access_flags_t *out) {
    ENTER(zeKernelGetIndirectAccess, FALLIBLE);
    TRY(check(kernel, KERNEL));
    *out = kernel->indirect_access;
    return OK;
}

static size_t sub_group_size(struct function *function) {
    size_t group = MAX_GROUP_SIZE, size = 1;
    cpu.api->clGetKernelSubGroupInfo(function->kernel, cpu.device,
                                     CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, &group,
                                     sizeof size, &size, NULL);
    return MAX(size, 1);
}

static ze_result_t properties(ze_kernel_handle_t kernel, ze_kernel_properties_t *out) {
    ENTER(zeKernelGetProperties, FALLIBLE);
    TRY(check(kernel, KERNEL));
    struct function *function = kernel->function;
    uint32_t width = sub_group_size(function), *required = function->required_group;
    *out = (ze_kernel_properties_t){out->stype,
                                    out->pNext,
                                    function->parameter_count,
                                    required[0],
                                    required[1],
                                    required[2],
                                    .requiredSubgroupSize = function->required_sub_group,
                                    .maxSubgroupSize = width,
                                    .maxNumSubgroups = howmany(MAX_GROUP_SIZE, width),
                                    .localMemSize = function->local_size};
    ze_kernel_preferred_group_size_properties_t *preferred = (void *)find_extension(
        out->pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
    if (preferred)
        preferred->preferredMultiple = width;
    return OK;
}

static ze_result_t name(ze_kernel_handle_t kernel, size_t *size, char *out) {
    ENTER(zeKernelGetName, FALLIBLE);
    TRY(check(kernel, KERNEL));
    return give_bytes(kernel->function->name, strlen(kernel->function->name) + 1, size, out);
}

static ze_result_t attributes(ze_kernel_handle_t kernel, uint32_t *size, char **out) {
    ENTER(zeKernelGetSourceAttributes, FALLIBLE);
    TRY(check(kernel, KERNEL));
    if (out)
        snprintf(*out, *size, "%s", kernel->function->attributes);
    else
        *size = strlen(kernel->function->attributes) + 1;
    return OK;
}

TABLE(Kernel, kernel) {
    table->pfnCreate = create;
    table->pfnDestroy = destroy_kernel;
    table->pfnSetGroupSize = set_group_size;
    table->pfnSuggestGroupSize = suggest_group_size;
    table->pfnSetArgumentValue = set_argument;
    table->pfnSetIndirectAccess = set_indirect_access;
    table->pfnGetIndirectAccess = get_indirect_access;
    table->pfnGetProperties = properties;
    table->pfnGetName = name;
    table->pfnGetSourceAttributes = attributes;
    return OK;
}

TABLE(KernelExp, kernel_exp) {
    table->pfnSetGlobalOffsetExp = set_global_offset;
    return OK;
}
