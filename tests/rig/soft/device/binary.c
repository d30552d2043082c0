// Native binaries: a header, each SPIR-V input, then the CPU runtime's own binary. Like a GPU's,
// they load quickly and only on the driver version that made them.
#include "program.h"

struct header {
    char magic[8];
    uint32_t driver_version, input_count, large_buffers, checksum;
};
static const char magic[8] = "softze1";

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    uint32_t sum = 2166136261;
    for (size_t i = sizeof(struct header); i < size; i++)
        sum = (sum ^ bytes[i]) * 16777619;
    return sum;
}

void *write_binary(ze_module_handle_t module, size_t *size) {
    size_t code_size = 0;
    cpu.api->clGetProgramInfo(module->program, CL_PROGRAM_BINARY_SIZES, sizeof code_size,
                              &code_size, NULL);
    *size = sizeof(struct header) + code_size;
    for (uint32_t i = 0; i < module->input_count; i++)
        *size += sizeof(size_t) + module->inputs[i].count * sizeof(uint32_t);

    uint8_t *bytes = zeroed(*size), *next = bytes + sizeof(struct header);
    for (struct spirv *input = module->inputs; input < module->inputs + module->input_count;
         input++) {
        next = mempcpy(next, &input->count, sizeof input->count);
        next = mempcpy(next, input->words, input->count * sizeof(uint32_t));
    }
    cpu.api->clGetProgramInfo(module->program, CL_PROGRAM_BINARIES, sizeof next, &next, NULL);
    struct header header = {"", driver_version(), module->input_count, module->large_buffers,
                            checksum(bytes, *size)};
    memcpy(header.magic, magic, sizeof magic);
    memcpy(bytes, &header, sizeof header);
    return bytes;
}

bool read_binary(ze_module_handle_t module, const uint8_t *bytes, size_t size) {
    struct header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.magic, magic, sizeof magic) || header.driver_version != driver_version() ||
        header.checksum != checksum(bytes, size) || header.input_count > size)
        return false;

    const uint8_t *next = bytes + sizeof header, *end = bytes + size;
    module->large_buffers = header.large_buffers;
    module->inputs = zeroed(header.input_count * sizeof *module->inputs);
    while (module->input_count < header.input_count) {
        struct spirv *input = &module->inputs[module->input_count++];
        if ((size_t)(end - next) < sizeof input->count)
            return false;
        memcpy(&input->count, next, sizeof input->count);
        next += sizeof input->count;
        if (input->count > (end - next) / sizeof(uint32_t))
            return false;
        input->words = duplicate(next, input->count * sizeof(uint32_t));
        next += input->count * sizeof(uint32_t);
    }
    size_t code_size = end - next;
    module->program = cpu.api->clCreateProgramWithBinary(cpu.context, 1, &cpu.device, &code_size,
                                                         &next, NULL, NULL);
    return module->program && !cpu.api->clBuildProgram(module->program, 0, NULL, "", NULL, NULL);
}
