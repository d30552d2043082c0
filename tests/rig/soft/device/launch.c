// The command that runs a kernel, with its arguments as they were when it was appended.
#include "command.h"
#include "program.h"

struct launch {
    struct command command;
    struct function *function;
    cl_uint dimensions;
    size_t offset[3], global[3], group[3];
    char values[]; // A local argument's slot holds its size.
};

static cl_int set_arguments(struct launch *launch) {
    struct function *function = launch->function;
    cl_int error = 0;
    for (uint32_t i = 0; !error && i < function->parameter_count; i++) {
        const struct parameter *parameter = &function->parameters[i];
        const char *slot = launch->values + parameter->offset;
        size_t word = 0;
        memcpy(&word, slot, MIN(sizeof word, parameter->size));
        if (parameter->kind == GLOBAL_POINTER)
            error = cpu.api->clSetKernelArgSVMPointer(function->kernel, i, (void *)word);
        else if (parameter->kind == LOCAL_POINTER)
            error = cpu.api->clSetKernelArg(function->kernel, i, MAX(word, 1), NULL);
        else
            error = cpu.api->clSetKernelArg(function->kernel, i, parameter->size, slot);
        if (error)
            refusal(OK, "the CPU runtime refuses argument %u of %s", i, function->name);
    }
    return error;
}

static void for_each_sampled(struct launch *launch, void (*visit)(ze_image_handle_t)) {
    const struct function *function = launch->function;
    for (uint32_t i = 0; switches.sampler_cache && i < function->parameter_count; i++) {
        const struct parameter *parameter = &function->parameters[i];
        for (unsigned j = 0; parameter->is_sampled && j < launch->command.held_count; j++) {
            ze_image_handle_t image = (ze_image_handle_t)launch->command.held[j];
            if (image->object.kind == IMAGE &&
                !memcmp(&image->views[parameter->view], launch->values + parameter->offset,
                        sizeof(cl_mem)))
                visit(image);
        }
    }
}

static bool run_launch(struct command *command, cl_command_queue *queue) {
    struct launch *launch = (struct launch *)command;
    struct function *function = launch->function;
    if (cpu.exiting)
        return false;
    if (!*queue)
        *queue = cpu.api->clCreateCommandQueueWithProperties(cpu.context, cpu.device, NULL, NULL);
    for_each_sampled(launch, begin_sampling);
    pthread_mutex_lock(&function->lock);
    cl_int error = set_arguments(launch)
                       ?: cpu.api->clEnqueueNDRangeKernel(
                              *queue, function->kernel, launch->dimensions, launch->offset,
                              launch->global, launch->group, 0, NULL, NULL);
    pthread_mutex_unlock(&function->lock);
    error = error ?: cpu.api->clFinish(*queue);
    for_each_sampled(launch, end_sampling);
    if (error)
        refusal(OK, "the CPU runtime fails %s with %d, which loses the device", function->name,
                error);
    return !error;
}

// Without the build flag, Intel's compiler addresses a buffer with 32 bits.
static bool is_out_of_reach(ze_kernel_handle_t kernel, uint32_t index) {
    const struct parameter *parameter = &kernel->function->parameters[index];
    const struct allocation *allocation = kernel->arguments[index].object;
    char *start;
    if (parameter->kind != GLOBAL_POINTER || !allocation || kernel->module->large_buffers)
        return false;
    memcpy(&start, kernel->values + parameter->offset, sizeof start);
    return allocation->size - (start - allocation->bytes) > 4 * GIB;
}

static ze_result_t check_arguments(ze_kernel_handle_t kernel) {
    const struct function *function = kernel->function;
    size_t local_size = function->local_size;
    if (function->values_size > MAX_ARGUMENTS_SIZE)
        return violation("%s is launched with %zu bytes of arguments", function->name,
                         function->values_size);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        if (!kernel->arguments[i].is_set)
            return violation("%s is launched without argument %u", function->name, i);
        if (is_out_of_reach(kernel, i))
            return refusal(FAILURE(UNSUPPORTED_SIZE), "%s was not built for a buffer over 4 GiB",
                           function->name);
        local_size += kernel->arguments[i].local_size;
    }
    return local_size > MAX_LOCAL_MEMORY ? FAILURE(OUT_OF_DEVICE_MEMORY) : OK;
}

// Level Zero has no number of dimensions: like Intel's driver, this takes it from the sizes.
static void set_range(struct launch *launch, ze_kernel_handle_t kernel,
                      const ze_group_count_t *groups) {
    size_t counts[] = {groups->groupCountX, groups->groupCountY, groups->groupCountZ};
    for (int i = 0; i < 3; i++) {
        launch->offset[i] = kernel->offset[i];
        launch->group[i] = kernel->group[i];
        launch->global[i] = counts[i] * kernel->group[i];
        if (i == 0 || launch->global[i] != 1 || launch->offset[i])
            launch->dimensions = i + 1;
    }
}

static ze_result_t launch_kernel(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                 const ze_group_count_t *groups, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendLaunchKernel, FALLIBLE);
    TRY(check(kernel, KERNEL));
    TRY(check_arguments(kernel));
    struct function *function = kernel->function;
    bool is_empty = !groups->groupCountX || !groups->groupCountY || !groups->groupCountZ;
    struct launch *launch =
        new_command(sizeof *launch + function->values_size, is_empty ? NULL : run_launch);
    launch->function = function;
    set_range(launch, kernel, groups);
    memcpy(launch->values, kernel->values, function->values_size);
    hold(&launch->command, kernel);
    hold(&launch->command, kernel->module);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        if (function->parameters[i].kind == LOCAL_POINTER)
            memcpy(launch->values + function->parameters[i].offset, &argument->local_size,
                   sizeof(size_t));
        hold(&launch->command, argument->object);
    }
    return append(list, &launch->command, EVENTS);
}

void add_launch_entries(ze_command_list_dditable_t *table) {
    table->pfnAppendLaunchKernel = launch_kernel;
}
