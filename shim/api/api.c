#include "shim/api/api.h"

#include <errno.h>
#include <string.h>

#include "shim/calls/call.h"
#include "shim/calls/caller_kind.h"
#include "shim/calls/launches.h"
#include "shim/core/devices.h"
#include "shim/core/export.h"
#include "shim/core/handle_holds.h"
#include "shim/vendors/vendors.h"
#define MEMTRACK_IMPLEMENTATION
#include "shim/core/fork.h"
#include "shim/core/scopes.h"
#include "shim/core/session.h"
#include "shim/memtrack.h"
#include "shim/stacks/stacks.h"

#define LARGEST_BUFFER (UINT64_C(1) << 56)

static _Atomic uint64_t unpublished_steps;

void api_publish_steps(void)
{
    uint64_t steps = session_is_running() ? atomic_exchange(&unpublished_steps, 0) : 0;

    if (steps)
        session_publish(&(struct event){.type = EVENT_STEP, .steps = steps});
}

static void forget_steps(void)
{
    unpublished_steps = 0;
}
AFTER_FORK(forget_steps);

static int find_device(const char *backend, int index)
{
    return backend ? devices_find(backend, index) : NO_DEVICE;
}

EXPORT void memtrack_scope_push(const char *name)
{
    scopes_push(name);
}

EXPORT void memtrack_scope_pop(void)
{
    scopes_pop();
}

EXPORT void memtrack_step(void)
{
    unpublished_steps++;
    api_publish_steps();
}

EXPORT void memtrack_report(void)
{
    int saved = errno;

    session_report();
    errno = saved;
}

static uint64_t recent_peak(const struct gauge *gauge)
{
    return gauge->current > gauge->recent_peak ? gauge->current : gauge->recent_peak;
}

EXPORT int memtrack_stats(const char *backend, int index, struct memtrack_stats *stats)
{
    int id = find_device(backend, index), saved = errno;
    struct memtrack_stats found = {0};
    const struct device *device;
    struct signal_guard signal_guard;

    if (id == NO_DEVICE || !stats || stats->size < sizeof stats->size)
        return -1;
    holds_check();
    signal_guard_enter(&signal_guard);
    device = reporter_lock(&session.reporter, PRODUCER_TIMEOUT)->devices[id];
    if (device) {
        found = (struct memtrack_stats){
            .size = stats->size < sizeof found ? stats->size : sizeof found,
            .reserved = device->gauges[RESERVED].current,
            .reserved_peak = recent_peak(&device->gauges[RESERVED]),
            .allocated = device->gauges[ALLOCATED].current,
            .allocated_peak = recent_peak(&device->gauges[ALLOCATED]),
            .capacity = device->capacity,
        };
    }
    reporter_unlock(&session.reporter);
    signal_guard_leave(&signal_guard);
    memcpy(stats, &found, found.size);
    errno = saved;
    return device ? 0 : -1;
}

EXPORT void memtrack_reset_peak(const char *backend, int index)
{
    int id = find_device(backend, index);

    if (id != NO_DEVICE)
        session_publish(&(struct event){.type = EVENT_RESET_PEAK, .device = (uint8_t)id});
}

static struct event block_event(enum event_type type, int id, const void *address)
{
    return (struct event){.type = type,
                          .device = (uint8_t)id,
                          .space = (uint16_t)(SPACE_OF_DEVICES + id),
                          .address = (uintptr_t)address};
}

EXPORT void memtrack_alloc(const char *backend, int index, const void *address, size_t bytes)
{
    int saved = errno,
        id = backend && address && bytes ? devices_open(backend, index, NULL) : NO_DEVICE;
    struct event event = block_event(EVENT_TENSOR, id, address);

    if (id != NO_DEVICE) {
        event.size = bytes;
        event.block_space = call_space_of(id);
        event.stack = stacks_take(OWNER_IS_BEYOND_VENDOR);
        caller_kind_mark(&event);
        event.scope = scopes_current();
        session_publish(&event);
    }
    errno = saved;
}

EXPORT void memtrack_free(const char *backend, int index, const void *address)
{
    int id = find_device(backend, index), saved = errno;
    struct event event = block_event(EVENT_TENSOR_FREE, id, address);

    if (id == NO_DEVICE)
        return;
    if (launches_are_recorded())
        event.stack = stacks_take(OWNER_IS_BEYOND_VENDOR);
    session_publish(&event);
    errno = saved;
}

_Static_assert((int)MEMTRACK_INPUT == ROLE_INPUT && (int)MEMTRACK_WORKSPACE == ROLE_WORKSPACE &&
                   (int)MEMTRACK_OUTPUT == ROLE_OUTPUT,
               "roles go into events as they are");

EXPORT void memtrack_op(const char *name, const struct memtrack_buffer *buffer, size_t count)
{
    int saved = errno;

    if (!launches_are_recorded() || !session_start())
        return;
    /* The caller's struct may have grown past ours. */
    for (uint32_t i = 0;
         buffer && i < count && i < MOST_ARGUMENTS && buffer->size >= sizeof *buffer; i++) {
        if (buffer->role >= MEMTRACK_INPUT && buffer->role <= MEMTRACK_OUTPUT &&
            buffer->bytes < LARGEST_BUFFER)
            launches_add_buffer((struct launch_buffer){.address = (uintptr_t)buffer->address,
                                                       .bytes = buffer->bytes,
                                                       .argument = i,
                                                       .role = (uint8_t)buffer->role},
                                false);
        buffer = (const void *)((const char *)buffer + buffer->size);
    }
    launches_add((struct launch){.name = name ? catalog_add_name(&session.catalog, name) : 0,
                                 .form = LAUNCH_OPERATOR});
    errno = saved;
}

EXPORT const struct memtrack_api memtrack_api_table = {
    .size = sizeof(struct memtrack_api),
    .scope_push = memtrack_scope_push,
    .scope_pop = memtrack_scope_pop,
    .step = memtrack_step,
    .report = memtrack_report,
    .stats = memtrack_stats,
    .reset_peak = memtrack_reset_peak,
    .alloc_block = memtrack_alloc,
    .free_block = memtrack_free,
    .op = memtrack_op,
};
