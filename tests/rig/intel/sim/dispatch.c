// Decodes what a draw or a compute dispatch would have reached: surface states and pointers.
#include "sim.h"

#include <inttypes.h>

enum { SURFACE_STATE_SIZE = 64, DESCRIPTOR_SIZE = 32, MAX_TABLE_ENTRIES = 64 };
enum { SURFACE_BUFFER = 4 };

static void journal_pointer(struct place place) {
    if (place.object && place.object->inode)
        journal("\"pointer\":{\"inode\":%ju,\"offset\":%" PRIu64 "}",
                (uintmax_t)place.object->inode, place.offset);
}

// A buffer's number of elements, less one, is spread over the width, height and depth fields.
static void journal_buffer(const uint32_t *state, struct place place) {
    uint64_t last =
        bits(state[2], 6, 0) | bits(state[2], 29, 16) << 7 | bits(state[3], 31, 21) << 21;
    journal("\"buffer\":{\"inode\":%ju,\"offset\":%" PRIu64 ",\"elements\":%" PRIu64
            ",\"format\":%u}",
            (uintmax_t)place.object->inode, place.offset, last + 1, bits(state[0], 26, 18));
}

static void journal_image(const uint32_t *state, struct place place) {
    static const char *const kinds[] = {"1D", "2D", "3D", "cube"};
    static const char *const tilings[2][4] = {{"linear", "W", "X", "Y"},
                                              {"linear", "Tile64", "X", "Tile4"}};
    static const char channels[] = "01??RGBA";
    journal("\"image\":{\"inode\":%ju,\"offset\":%" PRIu64 ",\"kind\":\"%s\",\"width\":%u,"
            "\"height\":%u,\"depth\":%u,\"pitch\":%u,\"slice_rows\":%u,\"first_layer\":%u,"
            "\"first_level\":%u,\"x\":%u,\"y\":%u,\"tiling\":\"%s\",\"format\":%u,"
            "\"swizzle\":\"%c%c%c%c\",\"compressed\":%s}",
            (uintmax_t)place.object->inode, place.offset, kinds[bits(state[0], 31, 29)],
            bits(state[2], 13, 0) + 1, bits(state[2], 29, 16) + 1, bits(state[3], 31, 21) + 1,
            bits(state[3], 17, 0) + 1, 4 * bits(state[1], 14, 0), bits(state[4], 28, 18),
            bits(state[5], 7, 4), 4 * bits(state[5], 31, 25), 4 * bits(state[5], 23, 21),
            tilings[device()->xe_hpg][bits(state[0], 13, 12)], bits(state[0], 26, 18),
            channels[bits(state[7], 27, 25)], channels[bits(state[7], 24, 22)],
            channels[bits(state[7], 21, 19)], channels[bits(state[7], 18, 16)],
            bits(state[6], 2, 0) || bits(state[7], 30, 30) ? "true" : "false");
}

static void journal_surface(uint64_t address) {
    const uint32_t *state = memory_at(address, SURFACE_STATE_SIZE);
    struct place place = state ? place_of(address_in(state + 8, 1), 1) : (struct place){0};
    if (!place.object)
        return;
    unsigned type = bits(state[0], 31, 29);
    if (type < SURFACE_BUFFER)
        journal_image(state, place);
    else if (type == SURFACE_BUFFER)
        journal_buffer(state, place);
}

// The descriptor's entry count is only a prefetch hint, so read on while entries look valid.
static bool journal_binding_table(const struct engine *engine, uint32_t pointer) {
    uint64_t table = bits(pointer, device()->xe_hpg ? 20 : 15, 5) << 5 << engine->table_shift;
    if (!table)
        return false;
    table += engine->table_pool ? engine->table_pool : engine->surface_base;
    for (unsigned i = 0; i < MAX_TABLE_ENTRIES; i++) {
        const uint32_t *entry = memory_at(table + 4 * i, 4);
        if (!entry || *entry % SURFACE_STATE_SIZE || (i && !*entry))
            break;
        journal_surface(engine->surface_base + *entry);
    }
    return true;
}

// Only the kernel knows which argument words are pointers or offsets into the bindless heap (which
// recent runtimes use in place of a binding table), so try every word that could be one.
static void journal_arguments(const struct engine *engine, const uint32_t *words, size_t size,
                              bool bindless) {
    for (size_t i = 0; words && i < size / 4; i++) {
        if (bindless && words[i] && words[i] % SURFACE_STATE_SIZE == 0)
            journal_surface(engine->bindless_base + words[i]);
        if (i % 2)
            journal_pointer(place_of(address_in(words + i - 1, 1), 1));
    }
}

// The pixel shader's table starts with the render targets.
void journal_draw(const struct engine *engine) {
    journal("\"draw\":true");
    journal_binding_table(engine, engine->pixel_table);
    journal_pointer(place_of(engine->first_vertex_buffer, 1));
}

void journal_gpgpu_walker(const struct engine *engine, const uint32_t *words) {
    journal("\"dispatch\":[%u,%u,%u]", words[7], words[10], words[12]);
    const uint32_t *descriptor =
        memory_at(engine->descriptors + DESCRIPTOR_SIZE * bits(words[1], 5, 0), DESCRIPTOR_SIZE);
    if (descriptor)
        journal_binding_table(engine, descriptor[4]);
    size_t size = bits(words[2], 16, 0);
    journal_arguments(engine, memory_at(engine->indirect_base + words[3], size), size, false);
}

void journal_compute_walker(const struct engine *engine, const uint32_t *words) {
    journal("\"dispatch\":[%u,%u,%u]", words[7], words[8], words[9]);
    bool bindless = !journal_binding_table(engine, words[22]);
    size_t size = bits(words[2], 16, 0);
    journal_arguments(engine, words + 31, 32, bindless);
    journal_arguments(engine, memory_at(engine->general_base + (words[3] & ~63u), size), size,
                      bindless);
}
