// Reads kernels' signatures from SPIR-V. Level Zero passes each argument as plain bytes, and the
// CPU runtime has no argument information for such programs.
#include "program.h"
#include <stdarg.h>

enum { MAGIC = 0x07230203, ID_BOUND = 3, HEADER_WORDS = 5, MAX_IDS = 1 << 26 };
enum {
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_IMAGE = 25,
    OP_TYPE_SAMPLER = 26,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_CONSTANT = 43,
    OP_SPEC_TRUE = 48,
    OP_SPEC_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_FUNCTION = 54,
    OP_PARAMETER = 55,
    OP_DECORATE = 71,
    OP_GROUP_DECORATE = 74,
};
enum { SPEC_ID = 1, PACKED = 10 };
enum { LOCAL_SIZE = 17, LOCAL_SIZE_HINT = 18, VECTOR_TYPE_HINT = 30, SUB_GROUP_SIZE = 35 };
enum { WORKGROUP = 4, PRIVATE = 7 };
enum { DIM_1D = 0, DIM_3D = 2, DIM_BUFFER = 5 };

#define OPCODE(w) (*(w)&0xffff)
#define WORDS(w) (*(w) >> 16)
#define EACH_INSTRUCTION(w, spirv)                                                                 \
    for (uint32_t *w = (spirv)->words + HEADER_WORDS; w < (spirv)->words + (spirv)->count;         \
         w += WORDS(w))

struct id {
    uint32_t *definition;
    bool is_packed, has_spec_id;
    uint32_t spec_id;
};

bool is_well_formed(const struct spirv *spirv) {
    if (spirv->count < HEADER_WORDS || spirv->words[0] != MAGIC || spirv->words[ID_BOUND] > MAX_IDS)
        return false;
    EACH_INSTRUCTION (w, spirv) {
        if (!WORDS(w) || w + WORDS(w) > spirv->words + spirv->count)
            return false;
    }
    return true;
}

// Ids out of range share slot 0, which SPIR-V leaves unused.
static struct id *index_ids(const struct spirv *spirv) {
    uint32_t bound = spirv->words[ID_BOUND];
    struct id *ids = zeroed((bound + 1) * sizeof *ids);
#define ID(n) (ids + (WORDS(w) > (n) && w[n] < bound ? w[n] : 0))
    EACH_INSTRUCTION (w, spirv) {
        uint32_t op = OPCODE(w);
        if (op >= OP_TYPE_INT && op <= OP_TYPE_POINTER)
            ID(1)->definition = w;
        else if ((op >= OP_CONSTANT && op <= OP_SPEC_CONSTANT) || op == OP_FUNCTION)
            ID(2)->definition = w;
        else if (op == OP_DECORATE && WORDS(w) > 2 && w[2] == PACKED)
            ID(1)->is_packed = true;
        else if (op == OP_DECORATE && WORDS(w) > 3 && w[2] == SPEC_ID)
            ID(1)->has_spec_id = true, ID(1)->spec_id = w[3];
        else if (op == OP_GROUP_DECORATE)
            for (uint32_t i = 2; i < WORDS(w); i++)
                ID(i)->is_packed |= ID(1)->is_packed;
    }
#undef ID
    return ids;
}

static void set_constant(const struct id *ids, uint32_t *w, const void *value) {
    if (OPCODE(w) == OP_SPEC_CONSTANT) {
        w[3] = 0;
        memcpy(&w[3], value, MIN(ids[w[1]].definition[2] / 8, (WORDS(w) - 3) * 4));
    } else {
        *w = WORDS(w) << 16 | (*(const char *)value ? OP_SPEC_TRUE : OP_SPEC_FALSE);
    }
}

// False if the module lacks one of the constants.
bool specialise(struct spirv *spirv, const ze_module_constants_t *constants) {
    struct id *ids = index_ids(spirv);
    bool found = true;
    for (uint32_t i = 0; found && i < constants->numConstants; i++) {
        found = false;
        for (struct id *id = ids + 1; id < ids + spirv->words[ID_BOUND]; id++)
            if (id->has_spec_id && id->spec_id == constants->pConstantIds[i] && id->definition) {
                set_constant(ids, id->definition, constants->pConstantValues[i]);
                found = true;
            }
    }
    free(ids);
    return found;
}

struct extent {
    size_t size, alignment;
};

static struct extent measure(const struct id *ids, uint32_t type) {
    const uint32_t *w = ids[type].definition;
    struct extent whole = {0, 1}, part;
    switch (w ? OPCODE(w) : 0) {
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        return (struct extent){w[2] / 8, w[2] / 8};
    case OP_TYPE_VECTOR:
        whole.size = whole.alignment = measure(ids, w[2]).size * (w[3] == 3 ? 4 : w[3]);
        return whole;
    case OP_TYPE_ARRAY:
        whole = measure(ids, w[2]);
        whole.size *= ids[w[3]].definition ? ids[w[3]].definition[3] : 0;
        return whole;
    case OP_TYPE_STRUCT:
        for (uint32_t i = 2; i < WORDS(w); i++) {
            part = measure(ids, w[i]);
            part.alignment = ids[type].is_packed ? 1 : part.alignment;
            whole.size = roundup(whole.size, part.alignment) + part.size;
            whole.alignment = MAX(whole.alignment, part.alignment);
        }
        whole.size = roundup(whole.size, whole.alignment);
        return whole;
    default:
        return (struct extent){sizeof(void *), sizeof(void *)};
    }
}

static struct parameter image_parameter(const uint32_t *w) {
    uint32_t dimension = w[3], depth = w[4], arrayed = w[5];
    struct parameter parameter = {IMAGE_HANDLE, sizeof(void *)};
    parameter.view = dimension == DIM_BUFFER ? BUFFER_VIEW : depth == 1 ? DEPTH_VIEW : COLOUR_VIEW;
    parameter.is_sampled = w[0] >> 16 > 9 && w[9] == 0;
    if (dimension == DIM_3D)
        parameter.image_type = ZE_IMAGE_TYPE_3D;
    else if (dimension == DIM_1D || dimension == DIM_BUFFER)
        parameter.image_type = arrayed ? ZE_IMAGE_TYPE_1DARRAY : ZE_IMAGE_TYPE_1D;
    else
        parameter.image_type = arrayed ? ZE_IMAGE_TYPE_2DARRAY : ZE_IMAGE_TYPE_2D;
    return parameter;
}

static struct parameter parameter_of(const struct id *ids, uint32_t type) {
    const uint32_t *w = ids[type].definition;
    switch (w ? OPCODE(w) : 0) {
    case OP_TYPE_IMAGE:
        return image_parameter(w);
    case OP_TYPE_SAMPLER:
        return (struct parameter){SAMPLER_HANDLE, sizeof(void *)};
    case OP_TYPE_POINTER:
        // A struct passed by value is a pointer to private memory.
        if (w[2] == PRIVATE)
            return (struct parameter){BY_VALUE, measure(ids, w[3]).size};
        return (struct parameter){w[2] == WORKGROUP ? LOCAL_POINTER : GLOBAL_POINTER,
                                  sizeof(void *)};
    default:
        return (struct parameter){BY_VALUE, measure(ids, type).size};
    }
}

static void read_parameters(struct function *function, const struct id *ids, const uint32_t *w) {
    for (w += WORDS(w); OPCODE(w) == OP_PARAMETER; w += WORDS(w)) {
        struct parameter parameter = parameter_of(ids, w[1]);
        parameter.offset = function->values_size;
        function->values_size += parameter.size;
        function->parameters =
            reallocarray(function->parameters, function->parameter_count + 1, sizeof parameter);
        function->parameters[function->parameter_count++] = parameter;
    }
}

__attribute__((format(printf, 2, 3))) static void add_attribute(struct function *function,
                                                                const char *format, ...) {
    size_t length = strlen(function->attributes);
    va_list rest;
    if (length && length < sizeof function->attributes - 1)
        function->attributes[length++] = ' ';
    va_start(rest, format);
    vsnprintf(function->attributes + length, sizeof function->attributes - length, format, rest);
    va_end(rest);
}

static void read_mode(struct function *function, const uint32_t *w) {
    static const char *const types[] = {"char", "short", "int", "long", "half", "float", "double"};
    if (w[2] == LOCAL_SIZE) {
        memcpy(function->required_group, &w[3], sizeof function->required_group);
        add_attribute(function, "reqd_work_group_size(%u,%u,%u)", w[3], w[4], w[5]);
    } else if (w[2] == LOCAL_SIZE_HINT) {
        add_attribute(function, "work_group_size_hint(%u,%u,%u)", w[3], w[4], w[5]);
    } else if (w[2] == SUB_GROUP_SIZE) {
        function->required_sub_group = w[3];
        add_attribute(function, "intel_reqd_sub_group_size(%u)", w[3]);
    } else if (w[2] == VECTOR_TYPE_HINT && (w[3] & 0xffff) < LENGTH(types)) {
        uint32_t width = w[3] >> 16;
        add_attribute(function, "vec_type_hint(%s%.0u)", types[w[3] & 0xffff],
                      width > 1 ? width : 0);
    }
}

// For SPIR-V that the CPU runtime has accepted.
void add_functions(ze_module_handle_t module, const struct spirv *spirv) {
    struct id *ids = index_ids(spirv);
    EACH_INSTRUCTION (entry, spirv) {
        if (OPCODE(entry) != OP_ENTRY_POINT || !ids[entry[2]].definition)
            continue;
        struct function function = {strdup((const char *)&entry[3]),
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
        read_parameters(&function, ids, ids[entry[2]].definition);
        for (uint32_t *w = entry; OPCODE(w) != OP_FUNCTION; w += WORDS(w))
            if (OPCODE(w) == OP_EXECUTION_MODE && w[1] == entry[2])
                read_mode(&function, w);
        module->functions =
            reallocarray(module->functions, module->function_count + 1, sizeof function);
        module->functions[module->function_count++] = function;
    }
    free(ids);
}
