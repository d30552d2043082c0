// What zeglass relies on in a Level Zero driver, as one set of cases that runs against Intel's
// driver and against the software device. No case needs a shader to run.
#pragma once
#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdint.h>

// A ze_result_t, a count, a truth value, or one of these.
typedef int64_t outcome;
enum { CRASH = -1, SET_UP_FAILED = -2, HANG = -3 };
// Expected where the outcome differs from one GPU to another, so that nothing can be relied on.
enum { UNRELIABLE = -4 };

struct contract {
    const char *name;
    outcome (*observe)(void);
    // On Intel's runtime 22.43, and on 26.27, which the software device mirrors.
    outcome old, recent;
};
#define ALWAYS(name, expected) {#name, name, expected, expected}
#define CHANGED(name, old, recent) {#name, name, old, recent}

// Each list ends with an empty entry.
extern const struct contract memory_contracts[], image_contracts[], command_contracts[],
    kernel_contracts[];

#define OK ZE_RESULT_SUCCESS
#define ERROR(name) ZE_RESULT_ERROR_##name
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
#define ZE(call) REQUIRE((call) == OK)
_Noreturn void give_up(const char *what);

// Each case has a process of its own, with these made afresh.
extern ze_device_handle_t device;
extern ze_context_handle_t context;
extern ze_command_queue_handle_t queue;
extern ze_command_list_handle_t list;
extern const char *spirv_path;

// Closes the list, executes it, waits, and resets it.
ze_result_t run_list(void);
void *device_memory(size_t size);
ze_event_handle_t new_event(ze_event_pool_flags_t flags);

// A descriptor that both drivers take for a DMA-BUF.
int new_dma_buf(size_t size);
bool is_open(int fd);
ze_external_memory_import_fd_t import_of(int fd, const void *next);
ze_result_t allocate(const void *chain, size_t size, void **memory);
