// Command queues and their fences.
#include "command.h"
#include "memory.h"

struct _ze_command_queue_handle_t {
    struct object object;
    struct engine *engine;
    bool synchronous;
};

struct _ze_fence_handle_t {
    struct object object;
    ze_command_queue_handle_t queue;
    _Atomic uint64_t count; // It is signalled once the engine has finished this many commands.
};

#define NEVER UINT64_MAX

atomic_long queues_by_priority[3];

ze_result_t check_queue_desc(ze_context_handle_t context, const ze_command_queue_desc_t *desc) {
    TRY(check(context, CONTEXT));
    if (desc->priority >= LENGTH(queues_by_priority))
        return FAILURE(INVALID_ENUMERATION);
    queues_by_priority[desc->priority]++;
    return desc->ordinal || desc->index ? FAILURE(INVALID_ARGUMENT) : OK;
}

static void finalize(void *queue) { stop_engine(((ze_command_queue_handle_t)queue)->engine); }

static ze_result_t create(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *out) {
    ENTER(zeCommandQueueCreate, FALLIBLE);
    TRY(check_queue_desc(context, desc));
    *out = new_object(QUEUE, sizeof **out, finalize);
    (*out)->engine = new_engine();
    (*out)->synchronous = desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    return OK;
}

static ze_result_t destroy_queue(ze_command_queue_handle_t queue) {
    ENTER(zeCommandQueueDestroy, RELEASES);
    return destroy(queue, QUEUE);
}

static ze_result_t check_executable(ze_command_list_handle_t list) {
    TRY(check(list, LIST));
    if (list->engine)
        return FAILURE(INVALID_COMMAND_LIST_TYPE);
    if (!list->closed)
        return violation("a list is executed before it is closed");
    for (size_t i = 0; i < list->count; i++)
        TRY(check_held(list->commands[i]));
    return OK;
}

static bool start_list(struct command *command, cl_command_queue *queue) {
    empty_sampler_cache();
    return true;
}

static ze_result_t execute(ze_command_queue_handle_t queue, uint32_t count,
                           ze_command_list_handle_t *lists, ze_fence_handle_t fence) {
    ENTER(zeCommandQueueExecuteCommandLists, FALLIBLE);
    TRY(check(queue, QUEUE));
    if (fence && (check(fence, FENCE) != OK || fence->queue != queue))
        return FAILURE(INVALID_SYNCHRONIZATION_OBJECT);
    if (device_lost)
        return FAILURE(DEVICE_LOST);
    for (uint32_t i = 0; i < count; i++)
        TRY(check_executable(lists[i]));
    for (uint32_t i = 0; i < count; i++) {
        if (switches.sampler_cache) {
            struct command *start = new_command(sizeof *start, start_list);
            start->keeps_its_place = true;
            submit(queue->engine, start);
        }
        for (size_t j = 0; j < lists[i]->count; j++) {
            lists[i]->commands[j]->references++;
            submit(queue->engine, lists[i]->commands[j]);
        }
    }
    struct command *end = new_command(sizeof *end, NULL);
    end->flushes = true;
    uint64_t done = submit(queue->engine, end);
    if (fence)
        fence->count = done;
    return queue->synchronous ? await_engine(queue->engine, done, UINT64_MAX) : OK;
}

static ze_result_t synchronize(ze_command_queue_handle_t queue, uint64_t timeout) {
    ENTER(zeCommandQueueSynchronize, WAITS);
    TRY(check(queue, QUEUE));
    return await_engine(queue->engine, submitted(queue->engine), timeout);
}

static void finalize_fence(void *fence) { release(((ze_fence_handle_t)fence)->queue); }

static ze_result_t create_fence(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc,
                                ze_fence_handle_t *out) {
    ENTER(zeFenceCreate, FALLIBLE);
    TRY(check(queue, QUEUE));
    *out = new_object(FENCE, sizeof **out, finalize_fence);
    (*out)->queue = retain(queue);
    (*out)->count = desc->flags & ZE_FENCE_FLAG_SIGNALED ? 0 : NEVER;
    return OK;
}

static ze_result_t destroy_fence(ze_fence_handle_t fence) {
    ENTER(zeFenceDestroy, RELEASES);
    return destroy(fence, FENCE);
}

static ze_result_t await_fence(ze_fence_handle_t fence, uint64_t timeout) {
    TRY(check(fence, FENCE));
    TRY(check(fence->queue, QUEUE));
    uint64_t count = fence->count;
    return count == NEVER ? ZE_RESULT_NOT_READY
                          : await_engine(fence->queue->engine, count, timeout);
}

static ze_result_t synchronize_fence(ze_fence_handle_t fence, uint64_t timeout) {
    ENTER(zeFenceHostSynchronize, WAITS);
    return await_fence(fence, timeout);
}

static ze_result_t query_fence(ze_fence_handle_t fence) {
    ENTER(zeFenceQueryStatus, WAITS);
    ze_result_t result = await_fence(fence, 0);
    return result == FAILURE(DEVICE_LOST) ? ZE_RESULT_NOT_READY : result;
}

static ze_result_t reset_fence(ze_fence_handle_t fence) {
    ENTER(zeFenceReset, FALLIBLE);
    TRY(check(fence, FENCE));
    fence->count = NEVER;
    return OK;
}

TABLE(CommandQueue, command_queue) {
    table->pfnCreate = create;
    table->pfnDestroy = destroy_queue;
    table->pfnExecuteCommandLists = execute;
    table->pfnSynchronize = synchronize;
    return OK;
}

TABLE(Fence, fence) {
    table->pfnCreate = create_fence;
    table->pfnDestroy = destroy_fence;
    table->pfnHostSynchronize = synchronize_fence;
    table->pfnQueryStatus = query_fence;
    table->pfnReset = reset_fence;
    return OK;
}
