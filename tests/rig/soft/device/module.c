// Modules and their build logs.
#include "program.h"

struct _ze_module_build_log_handle_t {
    struct object object;
    char *text;
    size_t length;
};

static void finalize(void *object) {
    ze_module_handle_t module = object;
    for (struct function *f = module->functions; f < module->functions + module->function_count;
         f++) {
        if (f->kernel && !cpu.exiting)
            cpu.api->clReleaseKernel(f->kernel);
        free(f->name);
        free(f->parameters);
    }
    if (module->program && !cpu.exiting)
        cpu.api->clReleaseProgram(module->program);
    for (uint32_t i = 0; i < module->input_count; i++)
        free(module->inputs[i].words);
    free(module->inputs);
    free(module->functions);
}

static ze_result_t build_failure(cl_program program, cl_int error, FILE *log) {
    size_t size = 0;
    if (program)
        cpu.api->clGetProgramBuildInfo(program, cpu.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *text = zeroed(size + 1);
    if (size)
        cpu.api->clGetProgramBuildInfo(program, cpu.device, CL_PROGRAM_BUILD_LOG, size, text, NULL);
    fprintf(log, "%serror: the back end failed with %d\n", text, error);
    free(text);
    return FAILURE(MODULE_BUILD_FAILURE);
}

// The runtime reads SPIR-V as OpenCL C 1.2 unless told, and then cannot link generic atomics.
static void translate_flags(ze_module_handle_t module, const char *flags, char *options) {
    static const char *const passed[] = {"-cl-denorms-are-zero", "-cl-fast-relaxed-math"};
    strcpy(options, "-cl-std=CL3.0");
    for (size_t i = 0; flags && i < LENGTH(passed); i++)
        if (strstr(flags, passed[i]))
            strcat(strcat(options, " "), passed[i]);
    module->large_buffers |= flags && strstr(flags, "-greater-than-4GB-buffer-required");
}

static cl_program program_of(const struct spirv *input, cl_int *error) {
    return cpu.api->clCreateProgramWithIL(cpu.context, input->words, input->count * 4, error);
}

static ze_result_t build_one(ze_module_handle_t module, const char *options, FILE *log) {
    cl_int error;
    module->program = program_of(module->inputs, &error);
    if (!error)
        error = cpu.api->clBuildProgram(module->program, 0, NULL, options, NULL, NULL);
    return error ? build_failure(module->program, error, log) : OK;
}

static ze_result_t build_and_link(ze_module_handle_t module, const char *options, FILE *log) {
    cl_program *parts = zeroed(module->input_count * sizeof *parts);
    cl_int error = 0;
    uint32_t count = 0;
    for (; !error && count < module->input_count; count++) {
        parts[count] = program_of(&module->inputs[count], &error);
        if (!error)
            error = cpu.api->clCompileProgram(parts[count], 0, NULL, options, 0, NULL, NULL, NULL,
                                              NULL);
    }
    if (!error)
        module->program =
            cpu.api->clLinkProgram(cpu.context, 0, NULL, "", count, parts, NULL, NULL, &error);
    ze_result_t result =
        error ? build_failure(module->program ?: parts[count - 1], error, log) : OK;
    while (count--)
        if (parts[count])
            cpu.api->clReleaseProgram(parts[count]);
    free(parts);
    return result;
}

static ze_result_t build(ze_module_handle_t module, const ze_module_desc_t *desc, FILE *log) {
    const ze_module_constants_t *constants = desc->pConstants;
    ze_module_program_exp_desc_t single = {.count = 1,
                                           .inputSizes = &desc->inputSize,
                                           .pInputModules = (const uint8_t **)&desc->pInputModule,
                                           .pBuildFlags = (const char **)&desc->pBuildFlags,
                                           .pConstants = &constants};
    const ze_module_program_exp_desc_t *all =
        find_extension(desc->pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC) ?: &single;
    if (!all->count)
        return FAILURE(INVALID_SIZE);
    char options[128];
    module->inputs = zeroed(all->count * sizeof *module->inputs);
    for (uint32_t i = 0; i < all->count; i++) {
        struct spirv *input = &module->inputs[module->input_count++];
        *input = (struct spirv){duplicate(all->pInputModules[i], all->inputSizes[i]),
                                all->inputSizes[i] / 4};
        translate_flags(module, all->pBuildFlags ? all->pBuildFlags[i] : NULL, options);
        const char *problem =
            !is_well_formed(input) ? "is not SPIR-V"
            : all->pConstants && all->pConstants[i] && !specialise(input, all->pConstants[i])
                ? "lacks a specialisation constant that was given"
                : NULL;
        if (problem) {
            fprintf(log, "error: input %u %s\n", i, problem);
            return FAILURE(MODULE_BUILD_FAILURE);
        }
    }
    return all->count == 1 ? build_one(module, options, log) : build_and_link(module, options, log);
}

// Intel's compiler checks this, unless its variable silences it.
static ze_result_t check_argument_sizes(ze_module_handle_t module, FILE *log) {
    const char *override = getenv("IGC_OverrideOCLMaxParamSize");
    size_t limit = override && atol(override) > 0 ? atol(override) : MAX_ARGUMENTS_SIZE;
    for (struct function *f = module->functions; f < module->functions + module->function_count;
         f++)
        if (f->values_size > limit) {
            fprintf(log,
                    "error: the arguments of kernel %s take %zu bytes, over the limit of %zu\n",
                    f->name, f->values_size, limit);
            return FAILURE(MODULE_BUILD_FAILURE);
        }
    return OK;
}

static ze_result_t load(ze_module_handle_t module, const ze_module_desc_t *desc, FILE *log) {
    if (!start_cpu())
        return FAILURE(DEPENDENCY_UNAVAILABLE);
    if (desc->format == ZE_MODULE_FORMAT_IL_SPIRV)
        TRY(build(module, desc, log));
    else if (!read_binary(module, desc->pInputModule, desc->inputSize))
        return FAILURE(INVALID_NATIVE_BINARY);
    for (uint32_t i = 0; i < module->input_count; i++)
        add_functions(module, &module->inputs[i]);
    return check_argument_sizes(module, log);
}

static void finalize_log(void *log) { free(((ze_module_build_log_handle_t)log)->text); }

static ze_result_t create(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t *desc, ze_module_handle_t *out,
                          ze_module_build_log_handle_t *log_out) {
    ENTER(zeModuleCreate, FALLIBLE);
    TRY(check(context, CONTEXT));
    ze_module_handle_t module = new_object(MODULE, sizeof *module, finalize);
    ze_module_build_log_handle_t log = new_object(BUILD_LOG, sizeof *log, finalize_log);
    FILE *stream = open_memstream(&log->text, &log->length);
    ze_result_t result = load(module, desc, stream);
    fclose(stream);
    if (result == OK)
        *out = module;
    else
        release(module);
    if (log_out)
        *log_out = log;
    else
        release(log);
    return result;
}

static ze_result_t destroy_module(ze_module_handle_t module) {
    ENTER(zeModuleDestroy, RELEASES);
    return destroy(module, MODULE);
}

static ze_result_t native_binary(ze_module_handle_t module, size_t *size, uint8_t *out) {
    ENTER(zeModuleGetNativeBinary, FALLIBLE);
    TRY(check(module, MODULE));
    size_t length;
    void *bytes = write_binary(module, &length);
    ze_result_t result = give_bytes(bytes, length, size, out);
    free(bytes);
    return result;
}

static ze_result_t kernel_names(ze_module_handle_t module, uint32_t *count, const char **out) {
    ENTER(zeModuleGetKernelNames, FALLIBLE);
    TRY(check(module, MODULE));
    give_count(module->function_count, count, out);
    for (uint32_t i = 0; out && i < *count; i++)
        out[i] = module->functions[i].name;
    return OK;
}

// A module with imports does not build, so none is ever left to link.
static ze_result_t properties(ze_module_handle_t module, ze_module_properties_t *out) {
    ENTER(zeModuleGetProperties, FALLIBLE);
    out->flags = 0;
    return check(module, MODULE);
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log) {
    ENTER(zeModuleBuildLogDestroy, RELEASES);
    return destroy(log, BUILD_LOG);
}

static ze_result_t log_string(ze_module_build_log_handle_t log, size_t *size, char *out) {
    ENTER(zeModuleBuildLogGetString, FALLIBLE);
    TRY(check(log, BUILD_LOG));
    return give_bytes(log->text, log->length + 1, size, out);
}

TABLE(Module, module) {
    table->pfnCreate = create;
    table->pfnDestroy = destroy_module;
    table->pfnGetNativeBinary = native_binary;
    table->pfnGetKernelNames = kernel_names;
    table->pfnGetProperties = properties;
    return OK;
}

TABLE(ModuleBuildLog, module_build_log) {
    table->pfnDestroy = destroy_log;
    table->pfnGetString = log_string;
    return OK;
}
