// Queues, lists, events, fences and transfers.
#include "contract.h"

#include <stdlib.h>

enum { SIZE = 4096 };

static ze_result_t fill(size_t pattern_size, size_t size) {
    static const char pattern[256];
    return zeCommandListAppendMemoryFill(list, device_memory(SIZE), pattern, pattern_size, size,
                                         NULL, 0, NULL);
}

static ze_event_handle_t signalled_by_a_barrier(ze_event_pool_flags_t flags) {
    ze_event_handle_t event = new_event(flags);
    ZE(zeCommandListAppendBarrier(list, event, 0, NULL));
    ZE(run_list());
    return event;
}

static ze_fence_handle_t new_fence(void) {
    ze_fence_handle_t fence;
    ZE(zeFenceCreate(queue, &(ze_fence_desc_t){ZE_STRUCTURE_TYPE_FENCE_DESC}, &fence));
    return fence;
}

static outcome a_queue_in_a_group_that_does_not_exist(void) {
    ze_command_queue_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 99};
    return zeCommandQueueCreate(context, device, &desc, &queue);
}

static outcome a_queue_on_an_engine_that_does_not_exist(void) {
    ze_command_queue_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .index = 99};
    return zeCommandQueueCreate(context, device, &desc, &queue);
}

static outcome an_event_beyond_its_pool(void) {
    ze_event_pool_handle_t pool;
    ze_event_pool_desc_t pool_desc = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1};
    ZE(zeEventPoolCreate(context, &pool_desc, 1, &device, &pool));
    ze_event_handle_t event;
    ze_event_desc_t desc = {ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 1};
    return zeEventCreate(pool, &desc, &event);
}

static outcome a_new_event(void) {
    return zeEventQueryStatus(new_event(0));
}

static outcome a_wait_that_times_out(void) {
    return zeEventHostSynchronize(new_event(0), 1000);
}

static outcome an_event_in_a_list_that_was_not_executed(void) {
    ze_event_handle_t event = new_event(0);
    ZE(zeCommandListAppendBarrier(list, event, 0, NULL));
    ZE(zeCommandListClose(list));
    return zeEventHostSynchronize(event, 1000000);
}

static outcome an_event_after_its_barrier(void) {
    return zeEventQueryStatus(signalled_by_a_barrier(0));
}

static outcome an_event_after_a_reset(void) {
    ze_event_handle_t event = signalled_by_a_barrier(0);
    ZE(zeEventHostReset(event));
    return zeEventQueryStatus(event);
}

static outcome an_event_appended_again_without_a_reset(void) {
    ze_event_handle_t event = signalled_by_a_barrier(0);
    ZE(zeCommandListAppendBarrier(list, event, 0, NULL));
    return zeEventQueryStatus(event);
}

static outcome the_timestamps_of_an_event_that_is_not_signalled(void) {
    ze_kernel_timestamp_result_t times;
    return zeEventQueryKernelTimestamp(new_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP), &times);
}

static outcome the_timestamps_of_a_barrier(void) {
    ze_kernel_timestamp_result_t times;
    ze_event_handle_t event = signalled_by_a_barrier(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    return zeEventQueryKernelTimestamp(event, &times);
}

static outcome an_event_on_an_immediate_list(void) {
    ze_command_queue_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                    .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ZE(zeCommandListCreateImmediate(context, device, &desc, &list));
    ze_event_handle_t event = new_event(0);
    ZE(zeCommandListAppendBarrier(list, event, 0, NULL));
    return zeEventHostSynchronize(event, UINT64_MAX);
}

static outcome waiting_for_a_fence_that_was_not_submitted(void) {
    return zeFenceHostSynchronize(new_fence(), 1000);
}

static outcome waiting_for_a_submitted_fence(void) {
    ze_fence_handle_t fence = new_fence();
    ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    ZE(zeCommandListClose(list));
    ZE(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
    return zeFenceHostSynchronize(fence, UINT64_MAX);
}

static outcome a_fill_with_the_widest_opencl_pattern(void) {
    return fill(128, SIZE);
}

static outcome a_fill_of_memory_that_is_not_the_drivers(void) {
    return zeCommandListAppendMemoryFill(list, malloc(SIZE), "", 1, SIZE, NULL, 0, NULL);
}

static outcome a_copy_to_memory_that_is_not_the_drivers(void) {
    ZE(zeCommandListAppendMemoryCopy(list, malloc(SIZE), device_memory(SIZE), SIZE, NULL, 0, NULL));
    return run_list();
}

const struct contract command_contracts[] = {
    ALWAYS(a_queue_in_a_group_that_does_not_exist, ERROR(INVALID_ARGUMENT)),
    ALWAYS(a_queue_on_an_engine_that_does_not_exist, ERROR(INVALID_ARGUMENT)),
    ALWAYS(an_event_beyond_its_pool, ERROR(INVALID_ARGUMENT)),
    ALWAYS(a_new_event, ZE_RESULT_NOT_READY),
    ALWAYS(a_wait_that_times_out, ZE_RESULT_NOT_READY),
    ALWAYS(an_event_in_a_list_that_was_not_executed, ZE_RESULT_NOT_READY),
    ALWAYS(an_event_after_its_barrier, OK),
    ALWAYS(an_event_after_a_reset, ZE_RESULT_NOT_READY),
    ALWAYS(an_event_appended_again_without_a_reset, OK),
    ALWAYS(the_timestamps_of_an_event_that_is_not_signalled, ZE_RESULT_NOT_READY),
    ALWAYS(the_timestamps_of_a_barrier, OK),
    ALWAYS(an_event_on_an_immediate_list, OK),
    ALWAYS(waiting_for_a_fence_that_was_not_submitted, ZE_RESULT_NOT_READY),
    ALWAYS(waiting_for_a_submitted_fence, OK),
    ALWAYS(a_fill_with_the_widest_opencl_pattern, OK),
    ALWAYS(a_fill_of_memory_that_is_not_the_drivers, ERROR(INVALID_ARGUMENT)),
    ALWAYS(a_copy_to_memory_that_is_not_the_drivers, OK),
    {0},
};
