// Events and their pools.
#include "command.h"

struct _ze_event_pool_handle_t {
    struct object object;
    ze_event_pool_flags_t flags;
    uint32_t count;
    atomic_uint live;
    atomic_bool taken[];
};

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *desc,
                               uint32_t device_count, ze_device_handle_t *chosen,
                               ze_event_pool_handle_t *out) {
    ENTER(zeEventPoolCreate, FALLIBLE);
    TRY(check(context, CONTEXT));
    if (!desc->count)
        return FAILURE(INVALID_SIZE);
    *out = new_object(EVENT_POOL, sizeof **out + desc->count, NULL);
    (*out)->flags = desc->flags;
    (*out)->count = desc->count;
    return OK;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool) {
    ENTER(zeEventPoolDestroy, RELEASES);
    TRY(check(pool, EVENT_POOL));
    if (pool->live)
        return violation("an event pool is destroyed before %u of its events", pool->live);
    return destroy(pool, EVENT_POOL);
}

static ze_result_t create(ze_event_pool_handle_t pool, const ze_event_desc_t *desc,
                          ze_event_handle_t *out) {
    ENTER(zeEventCreate, FALLIBLE);
    TRY(check(pool, EVENT_POOL));
    if (desc->index >= pool->count)
        return FAILURE(INVALID_ARGUMENT);
    if (atomic_exchange(&pool->taken[desc->index], true))
        return violation("two events share index %u of a pool", desc->index);
    ze_event_handle_t event = *out = new_object(EVENT, sizeof **out, NULL);
    event->pool = pool;
    event->index = desc->index;
    event->signal_scope = desc->signal;
    event->is_host_visible = pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    event->has_times = pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    pool->live++;
    return OK;
}

static ze_result_t destroy_event(ze_event_handle_t event) {
    ENTER(zeEventDestroy, RELEASES);
    TRY(check(event, EVENT));
    event->pool->taken[event->index] = false;
    event->pool->live--;
    return destroy(event, EVENT);
}

static ze_result_t check_host_visible(ze_event_handle_t event) {
    TRY(check(event, EVENT));
    return event->is_host_visible || event->has_times ? OK
                                                      : FAILURE(INVALID_SYNCHRONIZATION_OBJECT);
}

static ze_result_t host_signal(ze_event_handle_t event) {
    ENTER(zeEventHostSignal, FALLIBLE);
    TRY(check_host_visible(event));
    signal_from_host(event);
    return OK;
}

static ze_result_t host_reset(ze_event_handle_t event) {
    ENTER(zeEventHostReset, FALLIBLE);
    TRY(check(event, EVENT));
    if (event->signalled && event->object.uses && !device_lost)
        return violation("an event is reset while a command may yet wait for it");
    event->signalled = false;
    return OK;
}

static ze_result_t synchronize(ze_event_handle_t event, uint64_t timeout) {
    ENTER(zeEventHostSynchronize, WAITS);
    TRY(check_host_visible(event));
    return await_event(event, timeout);
}

// As in Intel's driver, only waiting tells that the device is lost.
static ze_result_t query(ze_event_handle_t event) {
    ENTER(zeEventQueryStatus, WAITS);
    TRY(check_host_visible(event));
    return event->signalled ? OK : ZE_RESULT_NOT_READY;
}

static ze_result_t timestamp(ze_event_handle_t event, ze_kernel_timestamp_result_t *out) {
    ENTER(zeEventQueryKernelTimestamp, FALLIBLE);
    TRY(check(event, EVENT));
    if (!event->has_times)
        return violation("times are asked of an event whose pool keeps none");
    if (!event->signalled)
        return ZE_RESULT_NOT_READY;
    out->global = out->context = event->times;
    return OK;
}

TABLE(EventPool, event_pool) {
    table->pfnCreate = create_pool;
    table->pfnDestroy = destroy_pool;
    return OK;
}

TABLE(Event, event) {
    table->pfnCreate = create;
    table->pfnDestroy = destroy_event;
    table->pfnHostSignal = host_signal;
    table->pfnHostReset = host_reset;
    table->pfnHostSynchronize = synchronize;
    table->pfnQueryStatus = query;
    table->pfnQueryKernelTimestamp = timestamp;
    return OK;
}
