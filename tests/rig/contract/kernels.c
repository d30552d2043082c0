// Modules, kernels and their arguments, from kernels.cl.
#include "contract.h"

#include <stdio.h>
#include <stdlib.h>

static ze_module_handle_t module;
static ze_kernel_handle_t kernel;

static ze_result_t load(ze_module_format_t format, const void *code, size_t size) {
    ze_module_desc_t desc = {ZE_STRUCTURE_TYPE_MODULE_DESC, .format = format, .inputSize = size,
                             .pInputModule = code};
    return zeModuleCreate(context, device, &desc, &module, NULL);
}

static void build(void) {
    static uint32_t spirv[1 << 14];
    FILE *file = fopen(spirv_path, "rb");
    REQUIRE(file);
    ZE(load(ZE_MODULE_FORMAT_IL_SPIRV, spirv, fread(spirv, 1, sizeof spirv, file)));
}

static ze_result_t find(const char *name) {
    ze_kernel_desc_t desc = {ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    return zeKernelCreate(module, &desc, &kernel);
}

static ze_kernel_handle_t built(const char *name) {
    build();
    ZE(find(name));
    return kernel;
}

static outcome a_native_binary_loads_again(void) {
    size_t size;
    build();
    ZE(zeModuleGetNativeBinary(module, &size, NULL));
    uint8_t *native = malloc(size);
    ZE(zeModuleGetNativeBinary(module, &size, native));
    ZE(load(ZE_MODULE_FORMAT_NATIVE, native, size));
    return find("add");
}

static outcome a_foreign_native_binary_is_refused(void) {
    static const char foreign[256] = "not a binary for any device";
    return load(ZE_MODULE_FORMAT_NATIVE, foreign, sizeof foreign) != OK;
}

static outcome a_kernel_that_does_not_exist(void) {
    build();
    return find("absent");
}

static outcome an_argument_that_does_not_exist(void) {
    return zeKernelSetArgumentValue(built("add"), 2, 4, &(uint32_t){0});
}

static outcome an_argument_of_the_wrong_size(void) {
    return zeKernelSetArgumentValue(built("add"), 1, 2, &(uint64_t){0});
}

static outcome a_null_pointer_argument(void) {
    return zeKernelSetArgumentValue(built("add"), 0, sizeof(void *), NULL);
}

static outcome a_pointer_argument_that_is_not_the_drivers(void) {
    void *memory = malloc(64);
    return zeKernelSetArgumentValue(built("add"), 0, sizeof memory, &memory);
}

static outcome an_empty_group(void) {
    return zeKernelSetGroupSize(built("add"), 0, 1, 1);
}

static outcome a_group_over_the_limit(void) {
    return zeKernelSetGroupSize(built("add"), 256, 256, 1);
}

static outcome a_group_other_than_the_required_one(void) {
    return zeKernelSetGroupSize(built("in_eights"), 4, 1, 1);
}

static outcome a_launch_signals_its_event(void) {
    void *memory = device_memory(64);
    ze_event_handle_t event = new_event(0);
    ZE(zeKernelSetArgumentValue(built("in_eights"), 0, sizeof memory, &memory));
    ZE(zeKernelSetGroupSize(kernel, 8, 1, 1));
    ZE(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){2, 1, 1}, event, 0, NULL));
    ZE(run_list());
    return zeEventQueryStatus(event);
}

const struct contract kernel_contracts[] = {
    ALWAYS(a_native_binary_loads_again, OK),
    ALWAYS(a_foreign_native_binary_is_refused, true),
    ALWAYS(a_kernel_that_does_not_exist, ERROR(INVALID_KERNEL_NAME)),
    ALWAYS(an_argument_that_does_not_exist, ERROR(INVALID_ARGUMENT)),
    ALWAYS(an_argument_of_the_wrong_size, OK),
    ALWAYS(a_null_pointer_argument, OK),
    CHANGED(a_pointer_argument_that_is_not_the_drivers, ERROR(INVALID_ARGUMENT), OK),
    ALWAYS(an_empty_group, ERROR(INVALID_ARGUMENT)),
    ALWAYS(a_group_over_the_limit, ERROR(INVALID_GROUP_SIZE_DIMENSION)),
    ALWAYS(a_group_other_than_the_required_one, ERROR(INVALID_GROUP_SIZE_DIMENSION)),
    ALWAYS(a_launch_signals_its_event, OK),
    {0},
};
