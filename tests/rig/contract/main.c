// Usage: contract intel|double old|legacy|recent KERNELS.spv [FILTER]
// Runs each case in a process of its own.
#include "contract.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120 };

ze_device_handle_t device;
ze_context_handle_t context;
ze_command_queue_handle_t queue;
ze_command_list_handle_t list;
const char *spirv_path;

// Where the software device differs on purpose.
static const struct contract deliberate[] = {
    // Stricter: Intel's driver goes on to do the wrong thing.
    {"an_image_of_8_bit_floats", .old = ERROR(UNSUPPORTED_IMAGE_FORMAT),
     .recent = ERROR(UNSUPPORTED_IMAGE_FORMAT)},
    {"reading_a_region_of_depth_zero", .old = ERROR(INVALID_ARGUMENT),
     .recent = ERROR(INVALID_ARGUMENT)},
    {"an_import_survives_the_freeing_of_its_twin", .old = CRASH, .recent = true},
    // More able, so that layered images can be tested without a copy.
    {"a_pitched_3d_image", .old = ERROR(UNSUPPORTED_ENUMERATION), .recent = OK},
    {0},
};

// Where runtime 24.35 differs from 26.27.
static const struct contract legacy[] = {
    {"a_buffer_import_leaves_its_descriptor_open", .recent = true},
    {"a_pitched_2d_image", .recent = ERROR(UNSUPPORTED_ENUMERATION)},
    {"a_pitched_3d_image", .recent = ERROR(UNSUPPORTED_ENUMERATION)},
    {"a_pitched_buffer_image", .recent = ERROR(INVALID_ARGUMENT)},
    {"a_pitched_image_on_memory_that_is_not_the_drivers", .recent = ERROR(UNSUPPORTED_ENUMERATION)},
    {"an_image_import_with_its_tiling", .recent = ERROR(UNSUPPORTED_ENUMERATION)},
    {"an_srgb_image", .recent = ERROR(UNSUPPORTED_ENUMERATION)},
    {"an_srgb_image_of_16_bit_channels", .recent = ERROR(UNSUPPORTED_ENUMERATION)},
    {0},
};

static outcome *observed; // shared with the case's process

void give_up(const char *what) {
    fprintf(stderr, "contract: could not set up: %s\n", what);
    *observed = SET_UP_FAILED;
    _exit(0);
}

static void open_device(void) {
    uint32_t one = 1;
    ze_driver_handle_t driver;
    ZE(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    ZE(zeDriverGet(&one, &driver));
    ZE(zeDeviceGet(driver, &one, &device));
    ZE(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    ze_command_queue_desc_t queue_desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ZE(zeCommandQueueCreate(context, device, &queue_desc, &queue));
    ze_command_list_desc_t list_desc = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ZE(zeCommandListCreate(context, device, &list_desc, &list));
}

static outcome observe(const struct contract *contract) {
    *observed = SET_UP_FAILED;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        alarm(PATIENCE_SECONDS);
        open_device();
        *observed = CRASH;
        *observed = contract->observe();
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? HANG : *observed;
}

static void print_outcome(outcome value) {
    static const char *const special[] = {"a crash", "a failed set-up", "a hang"};
    if (value < 0)
        fputs(special[-value - 1], stdout);
    else
        printf("%#" PRIx64, value);
}

static bool holds(const struct contract *contract, outcome expected) {
    outcome seen = observe(contract);
    printf("%s: ", contract->name);
    print_outcome(seen);
    if (seen != expected) {
        fputs(", DIFFERENT from ", stdout);
        print_outcome(expected);
    }
    putchar('\n');
    return seen == expected;
}

static outcome expectation(const struct contract *contract, const struct contract *exceptions,
                           bool old) {
    for (const struct contract *other = exceptions; other && other->name; other++)
        if (!strcmp(other->name, contract->name))
            contract = other;
    return old ? contract->old : contract->recent;
}

int main(int count, char **arguments) {
    if (count < 4) {
        fprintf(stderr, "usage: %s intel|double old|legacy|recent KERNELS.spv [FILTER]\n", arguments[0]);
        return 2;
    }
    bool is_double = !strcmp(arguments[1], "double"), old = !strcmp(arguments[2], "old");
    bool is_legacy = !strcmp(arguments[2], "legacy");
    const struct contract *exceptions = is_double ? deliberate : is_legacy ? legacy : NULL;
    spirv_path = arguments[3];
    const char *filter = count > 4 ? arguments[4] : "";
    int shared = MAP_SHARED | MAP_ANONYMOUS;
    observed = mmap(NULL, sizeof *observed, PROT_READ | PROT_WRITE, shared, -1, 0);
    const struct contract *groups[] = {memory_contracts, image_contracts, command_contracts,
                                       kernel_contracts};
    int held = 0, broken = 0;
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        for (const struct contract *contract = groups[i]; contract->name; contract++) {
            outcome expected = expectation(contract, exceptions, old);
            if (expected != UNRELIABLE && strstr(contract->name, filter))
                ++*(holds(contract, expected) ? &held : &broken);
        }
    printf("%d held, %d did not\n", held, broken);
    return broken || !held;
}
