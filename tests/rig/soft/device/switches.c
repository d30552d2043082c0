// The SOFTZE_* switches, and the two functions through which a test steers and watches the device.
#include "softze.h"

struct switches switches = {.devices = 1, .memory = 16 * GIB, .export = SOUND_EXPORT};

static struct {
    char name[64]; // Empty for any call that is FALLIBLE.
    atomic_long countdown;
    bool stays;
    atomic_bool is_failing;
} fault;
static atomic_long failed_calls;

extern struct call *__start_calls[], *__stop_calls[];

ze_result_t enter(struct call *call) {
    atomic_fetch_add_explicit(&call->count, 1, memory_order_relaxed);
    if (fault.countdown <= 0 && !fault.is_failing)
        return OK;
    if (*fault.name ? strcmp(fault.name, call->name) != 0 : call->class != FALLIBLE)
        return OK;
    if (!fault.is_failing && --fault.countdown != 0)
        return OK;
    fault.is_failing = fault.stays;
    failed_calls++;
    bool allocates = strstr(call->name, "MemAlloc") || strstr(call->name, "ImageCreate");
    return allocates ? FAILURE(OUT_OF_DEVICE_MEMORY) : FAILURE(OUT_OF_HOST_MEMORY);
}

static bool set_fault(const char *value) {
    const char *colon = strchr(value, ':');
    char *rest;
    fault.countdown = 0;
    fault.is_failing = false;
    snprintf(fault.name, sizeof fault.name, "%.*s", colon ? (int)(colon - value) : 0, value);
    long number = strtol(colon ? colon + 1 : value, &rest, 10);
    fault.stays = *rest == '+';
    fault.countdown = number;
    return rest[fault.stays] == 0;
}

static bool set_misreading(const char *value) {
    static const char *const names[] = {"",      "pitch",       "tiling", "offset",
                                        "slice", "compression", "private"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(value, names[i]) == 0) {
            switches.misread = i;
            return true;
        }
    return false;
}

static bool set_behaviour(const char *value) {
    switches.runtime_22 = strcmp(value, "22.43") == 0;
    return switches.runtime_22 || strcmp(value, "26.27") == 0;
}

static bool set_pci(const char *value) {
    ze_pci_address_ext_t *at = &switches.pci;
    return sscanf(value, "%x:%x:%x.%x", &at->domain, &at->bus, &at->device, &at->function) == 4;
}

static bool set_number(const char *name, const char *value) {
    char *rest;
    unsigned long number = strtoul(value, &rest, 0);
    if (strcmp(name, "DEVICES") == 0 && number <= LENGTH(devices))
        switches.devices = number;
    else if (strcmp(name, "TWO_MODELS") == 0)
        switches.has_two_models = number;
    else if (strcmp(name, "DRIVER_VERSION") == 0)
        switches.driver_version = number;
    else if (strcmp(name, "MEMORY_MIB") == 0)
        switches.memory = number << 20;
    else if (strcmp(name, "DELAY_MS") == 0)
        switches.delay_ms = number;
    else if (strcmp(name, "LOSE") == 0)
        switches.commands_until_loss = number;
    else if (strcmp(name, "LENIENT") == 0)
        switches.lenient = number;
    else if (strcmp(name, "REORDER") == 0)
        switches.reorders = number;
    else if (strcmp(name, "NO_HOST_ATOMICS") == 0)
        switches.lacks_host_atomics = number;
    else if (strcmp(name, "SAMPLER_CACHE") == 0 && number <= STUCK_CACHE)
        switches.sampler_cache = number;
    else if (strcmp(name, "EXPORT") == 0 && number <= STRAY_EXPORT)
        switches.export = number;
    else if (strcmp(name, "UNPINNABLE") == 0)
        switches.refuses_shared_mappings = number;
    else if (strcmp(name, "CACHE") == 0)
        switches.write_back_cache = number;
    else
        return false;
    return *rest == 0;
}

// Sets the switch SOFTZE_<name>. Counts such as FAIL's and LOSE's start from now.
ZE_DLLEXPORT void softze_set(const char *name, const char *value) {
    bool understood = strcmp(name, "FAIL") == 0        ? set_fault(value)
                      : strcmp(name, "MISREAD") == 0   ? set_misreading(value)
                      : strcmp(name, "BEHAVIOUR") == 0 ? set_behaviour(value)
                      : strcmp(name, "PCI") == 0       ? set_pci(value)
                                                       : set_number(name, value);
    if (!understood)
        violation("SOFTZE_%s=%s is not a switch", name, value);
}

// A number by name: the live objects of a kind or all ("live"), the calls of an entry point or all
// ("calls"), or the calls that FAIL has failed ("failed"). -1 for any other name.
ZE_DLLEXPORT long softze_count(const char *name) {
    static const char *const priorities[] = {"normal priority", "low priority", "high priority"};
    long live = 0, calls = 0;
    if (strcmp(name, "indirect access") == 0)
        return last_indirect_access;
    for (size_t i = 0; i < LENGTH(priorities); i++)
        if (strcmp(name, priorities[i]) == 0)
            return queues_by_priority[i];
    for (enum kind kind = CONTEXT; kind < KINDS; kind++) {
        if (strcmp(name, kind_names[kind]) == 0)
            return live_objects[kind];
        live += live_objects[kind];
    }
    for (struct call **call = __start_calls; call < __stop_calls; call++) {
        if (strcmp(name, (*call)->name) == 0)
            return (*call)->count;
        calls += (*call)->count;
    }
    return strcmp(name, "live") == 0     ? live
           : strcmp(name, "calls") == 0  ? calls
           : strcmp(name, "failed") == 0 ? failed_calls
                                         : -1;
}

__attribute__((constructor)) static void read_environment(void) {
    for (char **variable = environ; variable && *variable; variable++) {
        char name[32];
        int end = 0;
        sscanf(*variable, "SOFTZE_%31[A-Z_]=%n", name, &end);
        if (end && (*variable)[end] && strcmp(name, "RUNTIME") != 0)
            softze_set(name, *variable + end);
    }
}
