// Handles, their lifetimes, and the reports of their misuse.
#include "command.h"
#include <stdarg.h>

const char *const kind_names[KINDS] = {
    "destroyed object", "context", "allocation", "image", "sampler",    "module", "build log",
    "kernel",           "queue",   "list",       "fence", "event pool", "event"};
atomic_long live_objects[KINDS];

void *zeroed(size_t size) {
    void *memory = calloc(1, MAX(size, 1));
    if (!memory) {
        fputs("softze: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *duplicate(const void *bytes, size_t size) { return memcpy(zeroed(size), bytes, size); }

void *new_object(enum kind kind, size_t size, void (*finalize)(void *)) {
    struct object *object = zeroed(size);
    *object = (struct object){.kind = kind, .references = 1, .finalize = finalize};
    live_objects[kind]++;
    return object;
}

void *retain(void *object) {
    if (object)
        ((struct object *)object)->references++;
    return object;
}

void release(void *handle) {
    struct object *object = handle;
    if (!object || --object->references)
        return;
    if (object->finalize)
        object->finalize(object);
    live_objects[object->kind]--;
    *(volatile enum kind *)&object->kind = DESTROYED;
    free(object);
}

ze_result_t check(const void *handle, enum kind kind) {
    const struct object *object = handle;
    if (!object)
        return FAILURE(INVALID_NULL_HANDLE);
    if (object->kind != kind || object->destroyed)
        return violation("%p is used, but is not a live %s", handle, kind_names[kind]);
    return OK;
}

ze_result_t destroy(void *handle, enum kind kind) {
    struct object *object = handle;
    TRY(check(object, kind));
    if (object->uses && !device_lost)
        violation("%s %p is destroyed while the device uses it", kind_names[kind], handle);
    object->destroyed = true;
    release(object);
    return OK;
}

static void report(const char *format, va_list rest) {
    char message[512];
    vsnprintf(message, sizeof message, format, rest);
    fprintf(stderr, "softze: %s\n", message);
}

// For what a real driver answers with a crash, a hang or wrong results.
ze_result_t violation(const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    report(format, rest);
    va_end(rest);
    if (!switches.lenient)
        abort();
    return FAILURE(INVALID_ARGUMENT);
}

// For an error whose code alone would leave the reader guessing.
ze_result_t refusal(ze_result_t result, const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    report(format, rest);
    va_end(rest);
    return result;
}

const void *find_extension(const void *chain, unsigned type) {
    const ze_base_desc_t *next = chain;
    while (next && next->stype != type)
        next = next->pNext;
    return next;
}

ze_result_t give_bytes(const void *bytes, size_t length, size_t *size, void *out) {
    if (out && *size && *size < length)
        return violation("%zu bytes are asked into room for %zu", length, *size);
    if (out)
        memcpy(out, bytes, length);
    *size = length;
    return OK;
}
