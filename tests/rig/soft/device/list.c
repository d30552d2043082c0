// Regular and immediate command lists, and the commands that only order others.
#include "command.h"
#include "memory.h"

void *new_command(size_t size, bool (*run)(struct command *, cl_command_queue *)) {
    struct command *command = zeroed(size);
    command->references = 1;
    command->run = run;
    return command;
}

void hold(struct command *command, void *handle) {
    struct object *object = handle;
    if (!object)
        return;
    if (command->held_count == command->held_capacity) {
        command->held_capacity = 2 * command->held_capacity + 4;
        command->held = reallocarray(command->held, command->held_capacity, sizeof object);
    }
    command->held[command->held_count++] = retain(object);
    if (object->kind == IMAGE)
        hold(command, ((ze_image_handle_t)object)->allocation);
}

// Events to wait for go first. The order of the rest does not matter.
static void hold_wait(struct command *command, ze_event_handle_t event) {
    hold(command, event);
    command->held[command->held_count - 1] = command->held[command->wait_count];
    command->held[command->wait_count++] = &event->object;
}

void release_command(struct command *command) {
    if (--command->references)
        return;
    for (unsigned i = 0; i < command->held_count; i++)
        release(command->held[i]);
    free(command->held);
    free(command);
}

ze_result_t check_held(const struct command *command) {
    for (unsigned i = 0; i < command->held_count; i++) {
        struct object *object = command->held[i];
        if (object->destroyed)
            return violation("a command uses a destroyed %s", kind_names[object->kind]);
        if (object->kind == ALLOCATION && ((struct allocation *)object)->is_broken)
            return violation("a command uses a DMA-BUF after another import of it was freed");
    }
    return OK;
}

static ze_result_t prepare(ze_command_list_handle_t list, struct command *command,
                           EVENT_PARAMETERS) {
    TRY(check(list, LIST));
    if (list->closed)
        return violation("a command is appended to a closed list");
    if (wait_count && !waits)
        return FAILURE(INVALID_ARGUMENT);
    for (uint32_t i = 0; i < wait_count; i++) {
        TRY(check(waits[i], EVENT));
        hold_wait(command, waits[i]);
    }
    if (signal)
        TRY(check(signal, EVENT));
    hold(command, command->signal = signal);
    return list->engine && device_lost ? FAILURE(DEVICE_LOST) : check_held(command);
}

ze_result_t append(ze_command_list_handle_t list, struct command *command, EVENT_PARAMETERS) {
    ze_result_t result = prepare(list, command, EVENTS);
    if (result != OK) {
        release_command(command);
        return result;
    }
    command->keeps_its_place |= list->in_order;
    if (list->engine) {
        uint64_t done = submit(list->engine, command);
        return list->synchronous ? await_engine(list->engine, done, UINT64_MAX) : OK;
    }
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        list->commands = reallocarray(list->commands, list->capacity, sizeof command);
    }
    list->commands[list->count++] = command;
    return OK;
}

// A command has a second reference while an engine has it.
static void empty(ze_command_list_handle_t list) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->commands[i]->references > 1 && !device_lost)
            violation("a list is reset or destroyed while the device runs it");
        release_command(list->commands[i]);
    }
    list->count = 0;
    list->closed = false;
}

static void finalize(void *object) {
    ze_command_list_handle_t list = object;
    if (list->engine)
        stop_engine(list->engine);
    empty(list);
    free(list->commands);
}

static ze_result_t create(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_command_list_desc_t *desc, ze_command_list_handle_t *out) {
    ENTER(zeCommandListCreate, FALLIBLE);
    TRY(check(context, CONTEXT));
    if (desc->commandQueueGroupOrdinal)
        return FAILURE(INVALID_ARGUMENT);
    *out = new_object(LIST, sizeof **out, finalize);
    return OK;
}

static ze_result_t create_immediate(ze_context_handle_t context, ze_device_handle_t device,
                                    const ze_command_queue_desc_t *desc,
                                    ze_command_list_handle_t *out) {
    ENTER(zeCommandListCreateImmediate, FALLIBLE);
    TRY(check_queue_desc(context, desc));
    *out = new_object(LIST, sizeof **out, finalize);
    (*out)->engine = new_engine();
    enum { FLAG_IN_ORDER = 2 }; // Newer than Debian 12's headers.
    (*out)->in_order = desc->flags & FLAG_IN_ORDER && !is_before(BUILD_23_30);
    // Runtime 22 waits after every append, on Tiger Lake at least.
    (*out)->synchronous = desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS || switches.runtime_22;
    return OK;
}

static ze_result_t destroy_list(ze_command_list_handle_t list) {
    ENTER(zeCommandListDestroy, RELEASES);
    return destroy(list, LIST);
}

static ze_result_t close_list(ze_command_list_handle_t list) {
    ENTER(zeCommandListClose, FALLIBLE);
    TRY(check(list, LIST));
    list->closed = !list->engine;
    return OK;
}

static ze_result_t reset(ze_command_list_handle_t list) {
    ENTER(zeCommandListReset, FALLIBLE);
    TRY(check(list, LIST));
    empty(list);
    return OK;
}

static ze_result_t append_nothing(ze_command_list_handle_t list, EVENT_PARAMETERS) {
    return append(list, new_command(sizeof(struct command), NULL), EVENTS);
}

static ze_result_t barrier(ze_command_list_handle_t list, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendBarrier, FALLIBLE);
    return append_nothing(list, EVENTS);
}

static ze_result_t ranges_barrier(ze_command_list_handle_t list, uint32_t count,
                                  const size_t *sizes, const void **ranges, EVENT_PARAMETERS) {
    ENTER(zeCommandListAppendMemoryRangesBarrier, FALLIBLE);
    struct command *command = new_command(sizeof *command, NULL);
    command->flushes = true;
    return append(list, command, EVENTS);
}

static ze_result_t signal_event(ze_command_list_handle_t list, ze_event_handle_t event) {
    ENTER(zeCommandListAppendSignalEvent, FALLIBLE);
    return append_nothing(list, event, 0, NULL);
}

static ze_result_t wait_on_events(ze_command_list_handle_t list, uint32_t count,
                                  ze_event_handle_t *events) {
    ENTER(zeCommandListAppendWaitOnEvents, FALLIBLE);
    return append_nothing(list, NULL, count, events);
}

static ze_result_t reset_event(ze_command_list_handle_t list, ze_event_handle_t event) {
    ENTER(zeCommandListAppendEventReset, FALLIBLE);
    TRY(check(event, EVENT));
    struct command *command = new_command(sizeof *command, NULL);
    hold(command, command->reset = event);
    return append(list, command, NULL, 0, NULL);
}

static ze_result_t prefetch(ze_command_list_handle_t list, const void *address, size_t size) {
    ENTER(zeCommandListAppendMemoryPrefetch, FALLIBLE);
    return find_allocation(address) ? check(list, LIST) : FAILURE(INVALID_ARGUMENT);
}

TABLE(CommandList, command_list) {
    table->pfnCreate = create;
    table->pfnCreateImmediate = create_immediate;
    table->pfnDestroy = destroy_list;
    table->pfnClose = close_list;
    table->pfnReset = reset;
    table->pfnAppendBarrier = barrier;
    table->pfnAppendMemoryRangesBarrier = ranges_barrier;
    table->pfnAppendSignalEvent = signal_event;
    table->pfnAppendWaitOnEvents = wait_on_events;
    table->pfnAppendEventReset = reset_event;
    table->pfnAppendMemoryPrefetch = prefetch;
    add_copy_entries(table);
    add_launch_entries(table);
    return OK;
}
