// The command streamer. It follows each batch and makes the memory writes that drivers wait on.
#include "sim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MI_BATCH_BUFFER_END = 0x0a,
    MI_SEMAPHORE_WAIT = 0x1c,
    MI_STORE_DATA_IMM = 0x20,
    MI_LOAD_REGISTER_IMM = 0x22,
    MI_STORE_REGISTER_MEM = 0x24,
    MI_FLUSH_DW = 0x26,
    MI_COPY_MEM_MEM = 0x2e,
    MI_BATCH_BUFFER_START = 0x31,
    STATE_BASE_ADDRESS = 0x6101,
    MEDIA_INTERFACE_DESCRIPTOR_LOAD = 0x7002,
    GPGPU_WALKER = 0x7105,
    COMPUTE_WALKER = 0x7208,
    VERTEX_BUFFERS = 0x7808,
    BINDING_TABLE_POINTERS_PS = 0x782a,
    BINDING_TABLE_POOL_ALLOC = 0x7919,
    PIPE_CONTROL = 0x7a00,
    PRIMITIVE = 0x7b00,
};
enum { POST_SYNC_IMMEDIATE = 1, POST_SYNC_TIMESTAMP = 3 };
enum { MAX_NESTING = 3, MAX_COMMANDS = 1 << 22 };
#define ADDRESS_MASK ((1ull << 48) - 1)

static struct engine *engines;
static const struct binding *resident;
static size_t resident_count;

uint64_t address_in(const uint32_t *words, unsigned alignment) {
    return (words[0] | (uint64_t)words[1] << 32) & ADDRESS_MASK & ~(uint64_t)(alignment - 1);
}

struct place place_of(uint64_t address, size_t size) {
    for (size_t i = 0; i < resident_count; i++) {
        const struct object *object = resident[i].object;
        uint64_t offset = (address - resident[i].gpu_address) & ADDRESS_MASK;
        if (offset < object->size && size <= object->size - offset)
            return (struct place){object, offset};
    }
    return (struct place){0};
}

void *memory_at(uint64_t address, size_t size) {
    struct place place = place_of(address, size);
    return place.object ? place.object->memory + place.offset : NULL;
}

static void store(uint64_t address, const void *data, size_t size) {
    void *target = memory_at(address, size);
    if (target)
        memmove(target, data, size);
    else
        fault("write to %#" PRIx64 ", which is not resident", address);
    journal("\"store\":%" PRIu64, address);
}

static void post_sync(unsigned operation, uint64_t address, const uint32_t *data, size_t size) {
    uint64_t now = gpu_clock();
    if (operation == POST_SYNC_IMMEDIATE)
        store(address, data, size);
    else if (operation == POST_SYNC_TIMESTAMP)
        store(address, &now, sizeof now);
}

static void set_base_addresses(struct engine *engine, const uint32_t *words) {
    const struct {
        unsigned word;
        uint64_t *base;
    } fields[] = {{1, &engine->general_base},
                  {4, &engine->surface_base},
                  {6, &engine->dynamic_base},
                  {8, &engine->indirect_base},
                  {16, &engine->bindless_base}};
    for (size_t i = 0; i < COUNT(fields); i++)
        if (words[fields[i].word] & 1)
            *fields[i].base = address_in(words + fields[i].word, 4096);
}

static void finish_compute_walker(const uint32_t *sync) {
    uint32_t now = gpu_clock(), starts_and_ends[] = {now, now, now + 1, now + 1};
    if (bits(sync[0], 1, 0) == POST_SYNC_TIMESTAMP)
        store(address_in(sync + 1, 8), starts_and_ends, sizeof starts_and_ends);
    else
        post_sync(bits(sync[0], 1, 0), address_in(sync + 1, 8), sync + 3, 8);
}

static void run_pipe_control(const uint32_t *words) {
    if (bits(words[0], 9, 9) || bits(words[0], 11, 11))
        journal("\"flush\":\"data port\"");
    if (bits(words[1], 5, 5))
        journal("\"flush\":\"L3\"");
    if (bits(words[1], 10, 10))
        journal("\"invalidate\":\"texture\"");
    post_sync(bits(words[1], 15, 14), address_in(words + 2, 4), words + 4, 8);
}

static void run_pipeline_command(struct engine *engine, const uint32_t *words) {
    switch (words[0] >> 16) {
    case STATE_BASE_ADDRESS:
        set_base_addresses(engine, words);
        break;
    case BINDING_TABLE_POOL_ALLOC:
        engine->table_pool = words[3] ? address_in(words + 1, 4096) : 0;
        break;
    case MEDIA_INTERFACE_DESCRIPTOR_LOAD:
        engine->descriptors = engine->dynamic_base + words[3];
        break;
    case VERTEX_BUFFERS:
        engine->first_vertex_buffer = address_in(words + 2, 1);
        break;
    case BINDING_TABLE_POINTERS_PS:
        engine->pixel_table = words[1];
        break;
    case PRIMITIVE:
        if (recording())
            journal_draw(engine);
        break;
    case GPGPU_WALKER:
        if (recording())
            journal_gpgpu_walker(engine, words);
        break;
    case COMPUTE_WALKER:
        if (recording())
            journal_compute_walker(engine, words);
        finish_compute_walker(words + 26);
        break;
    case PIPE_CONTROL:
        run_pipe_control(words);
        break;
    }
}

static bool semaphore_is_open(const uint32_t *words) {
    const uint32_t *value = memory_at(address_in(words + 2, 4), 4);
    if (!value || bits(words[0], 16, 16)) // bit 16 polls a register, and there are none
        return true;
    bool outcomes[8] = {*value > words[1],  *value >= words[1], *value < words[1],
                        *value <= words[1], *value == words[1], *value != words[1]};
    return outcomes[bits(words[0], 14, 12)];
}

static void run_mi_command(struct engine *engine, const uint32_t *words, unsigned length) {
    switch (bits(words[0], 28, 23)) {
    case MI_STORE_DATA_IMM:
        store(address_in(words + 1, 4), words + 3, 4 * (length - 3));
        break;
    case MI_FLUSH_DW:
        post_sync(bits(words[0], 15, 14), address_in(words + 1, 8), words + 3, 4 * (length - 3));
        break;
    case MI_STORE_REGISTER_MEM: { // profiling is the use that matters: every register is a clock
        uint32_t now = gpu_clock();
        store(address_in(words + 2, 4), &now, sizeof now);
        break;
    }
    case MI_COPY_MEM_MEM: {
        const void *source = memory_at(address_in(words + 3, 4), 4);
        if (source)
            store(address_in(words + 1, 4), source, 4);
        break;
    }
    case MI_LOAD_REGISTER_IMM: // GT_MODE bit 10 (write mask: bit 26) scales table pointers by 8
        for (unsigned i = 1; i + 1 < length; i += 2)
            if (bits(words[i], 22, 0) == 0x7008 && bits(words[i + 1], 26, 26))
                engine->table_shift = 3 * bits(words[i + 1], 10, 10);
        break;
    case MI_SEMAPHORE_WAIT:
        journal("\"semaphore\":%" PRIu64, address_in(words + 2, 4));
        if (!semaphore_is_open(words))
            fault("ran past a semaphore that a GPU would have waited on");
        break;
    }
}

static unsigned command_length(uint32_t header) {
    unsigned type = bits(header, 31, 29), mi_opcode = bits(header, 28, 23);
    if ((type == 0 && mi_opcode < 0x10) || (type == 3 && bits(header, 28, 27) == 1))
        return 1;
    return 2 + bits(header, type == 0 && mi_opcode == MI_FLUSH_DW ? 5 : 7, 0);
}

static struct engine *engine_for(uint64_t id) {
    for (struct engine *engine = engines; engine; engine = engine->next)
        if (engine->id == id)
            return engine;
    struct engine *engine = malloc(sizeof *engine);
    *engine = (struct engine){.next = engines, .id = id};
    return engines = engine;
}

bool run_batch(uint64_t engine_id, uint64_t start, const struct binding *bindings, size_t count) {
    resident = bindings;
    resident_count = count;
    journal("\"submission\":%" PRIu64, engine_id);
    struct engine *engine = engine_for(engine_id);
    uint64_t position = start, returns[MAX_NESTING];
    unsigned depth = 0;
    for (unsigned executed = 0; executed < MAX_COMMANDS; executed++) {
        const uint32_t *words = memory_at(position, 4);
        unsigned length = words ? command_length(*words) : 0;
        if (!words || !memory_at(position, 4 * length))
            break;
        position += 4 * length;
        if (words[0] >> 23 == MI_BATCH_BUFFER_END) {
            if (!depth)
                return true;
            position = returns[--depth];
        } else if (words[0] >> 23 == MI_BATCH_BUFFER_START) {
            if (bits(words[0], 22, 22)) { // second level: a call, not a jump
                if (depth == MAX_NESTING)
                    break;
                returns[depth++] = position;
            }
            position = address_in(words + 1, 4);
        } else if (bits(words[0], 31, 29) == 0) {
            run_mi_command(engine, words, length);
        } else {
            run_pipeline_command(engine, words);
        }
    }
    fault("lost the batch at %#" PRIx64, position);
    return false;
}
