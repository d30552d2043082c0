// Commands, the lists that record them and the engines that run them.
#pragma once
#include "softze.h"

struct _ze_event_handle_t {
    struct object object;
    ze_event_pool_handle_t pool;
    uint32_t index;
    ze_event_scope_flags_t signal_scope;
    bool is_host_visible, has_times;
    atomic_bool signalled;
    ze_kernel_timestamp_data_t times;
};

// The start of every command; what `run` needs follows it.
struct command {
    atomic_int references;
    bool (*run)(struct command *, cl_command_queue *); // Null for a barrier. False on a fault.
    ze_event_handle_t signal, reset;
    bool flushes, keeps_its_place;
    // What the command refers to. It waits for the first `wait_count`, which are events.
    struct object **held;
    unsigned held_count, held_capacity, wait_count;
};

#define EVENT_PARAMETERS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits
#define EVENTS signal, wait_count, waits

// engine.c: one thread for each queue or immediate list, which runs its commands in order

struct engine;
extern atomic_bool device_lost;

struct engine *new_engine(void);
void stop_engine(struct engine *engine);
uint64_t submit(struct engine *engine, struct command *command);
uint64_t submitted(struct engine *engine);
ze_result_t await_engine(struct engine *engine, uint64_t count, uint64_t timeout);
ze_result_t await_event(ze_event_handle_t event, uint64_t timeout);
void signal_from_host(ze_event_handle_t event);
void let_engines_settle(void);

// queue.c

ze_result_t check_queue_desc(ze_context_handle_t context, const ze_command_queue_desc_t *desc);

// list.c

struct _ze_command_list_handle_t {
    struct object object;
    struct engine *engine; // For an immediate list.
    bool synchronous, in_order, closed;
    struct command **commands;
    size_t count, capacity;
};

void *new_command(size_t size, bool (*run)(struct command *, cl_command_queue *));
void hold(struct command *command, void *object);
void release_command(struct command *command);
ze_result_t check_held(const struct command *command);
// Takes the command over, whatever the result.
ze_result_t append(ze_command_list_handle_t list, struct command *command, EVENT_PARAMETERS);

void add_copy_entries(ze_command_list_dditable_t *table);
void add_launch_entries(ze_command_list_dditable_t *table);
