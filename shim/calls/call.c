#include "shim/calls/call.h"

#include "shim/calls/caller_kind.h"
#include "shim/calls/pool_devices.h"
#include "shim/core/fork.h"
#include "shim/core/scopes.h"
#include "shim/core/setup.h"
#include "shim/output/trace_writer.h"
#include "shim/stacks/python.h"
#include "shim/stacks/stacks.h"
#include "tracker/events/addresses.h"
#include "tracker/events/marks.h"

/* Timing a quick call would cost as much as tracking it. After a streak of them one call in a
 * period is timed for all, until a slow one is met. The period is prime, to fall in step with few
 * loops. */
enum {
    QUICK_MICROSECONDS = 1,
    QUICK_STREAK = 64,
    SAMPLING_PERIOD = 31,
    MOST_LAUNCHES_UNTOLD = 1024
};

_Thread_local uint32_t call_returns[EFFECTS], call_device_requests;
_Thread_local uint8_t call_last_device;
_Thread_local struct pool_call *call_pool;
_Thread_local uint8_t call_untimed[EFFECT_FREE + 1];
static _Thread_local uint8_t quick_calls[EFFECT_FREE + 1];

_Thread_local uint16_t call_launches_untold;
static _Thread_local uint16_t launches_to_tell;

static _Atomic uint16_t spaces[MAX_DEVICES];

uint16_t call_space_of(int device)
{
    return spaces[device];
}

static void forget_spaces(void)
{
    for (size_t device = 0; device < MAX_DEVICES; device++)
        spaces[device] = SPACE_POINTERS;
}
AFTER_FORK(forget_spaces);

RARE void call_start_timing(struct call *call)
{
    call->stands_for = quick_calls[call->hook->effect] < QUICK_STREAK ? 1 : SAMPLING_PERIOD;
    call->vendor_time = clock_quick() / 1000;
}

RARE void call_stop_timing(struct call *call)
{
    enum effect effect = call->hook->effect;
    uint64_t now = clock_quick() / 1000;
    uint64_t taken = now > call->vendor_time ? now - call->vendor_time : 0;

    /* The calls that were not timed are taken to have been quick. */
    call->vendor_time =
        taken + (call->stands_for - 1) * (taken < QUICK_MICROSECONDS ? taken : QUICK_MICROSECONDS);
    call->stands_for = 0;
    if (taken > QUICK_MICROSECONDS)
        quick_calls[effect] = 0;
    else if (quick_calls[effect] < QUICK_STREAK)
        quick_calls[effect]++;
    call_untimed[effect] = quick_calls[effect] < QUICK_STREAK ? 0 : SAMPLING_PERIOD - 1;
}

static void publish(const struct call *call, struct event *event)
{
    event->time = process_time();
    reporter_publish(&session.reporter, event, call->began);
}

RARE void call_tell_launches(void)
{
    int saved = errno;

    if (session_is_running())
        session_publish(&(struct event){
            .type = EVENT_LAUNCHED, .device = call_last_device, .launches = launches_to_tell});
    launches_to_tell *= launches_to_tell < MOST_LAUNCHES_UNTOLD ? 2 : 1;
    call_launches_untold = launches_to_tell;
    errno = saved;
}

HOT void call_publish(const struct call *call, struct event *event)
{
    if (call->innermost && session_is_running())
        publish(call, event);
}

RARE static void mark_segment(struct event *event)
{
    if (call_pool->key && pool_device_settle(call_pool->key, event->device) == NO_DEVICE)
        return;
    event->flags |= event->type == EVENT_ALLOC ? FLAG_SEGMENT : FLAG_OF_POOL;
    call_pool->device = event->device;
    call_pool->stack = event->stack;
}

static void publish_request(const struct call *call, const struct allocation *request,
                            enum event_type type, uint16_t flags)
{
    const struct allocator_hook *allocator = NULL;
    struct event event = {
        .type = type,
        .device = (uint8_t)request->device,
        .space = request->space,
        .address = request->address,
        .size = request->size,
        .kind = request->kind,
        .parent = request->parent,
        .flags = request->flags | flags,
    };

    if (!call->innermost || request->device == NO_DEVICE ||
        !(session_is_running() || session_start()))
        return;
    if (type == EVENT_FAILED)
        event.total = request->total;
    else
        event.vendor_time = call->vendor_time;
    if (event_gives_addresses(&event) && spaces[event.device] != event.space)
        spaces[event.device] = event.space;
    if (call->limit) {
        event.flags |= FLAG_LIMIT;
        event.limit = call->limit;
    }
    if (request->device != DEVICE_PINNED) {
        call_device_requests++;
        event.stack = stacks_take(OWNER_IS_BEYOND_VENDOR);
        event.scope = scopes_current();
        allocator = caller_kind_mark(&event);
        if (call_pool)
            mark_segment(&event);
        else if (allocator)
            allocator->mark_request(&event);
        /* A framework's tensors show its work; a program with its own blocks has only launches. */
        call_launches_untold = launches_to_tell =
            !(event.flags & (FLAG_FRAMEWORK | FLAG_TENSOR)) || marks_state_role(event.marks);
        call_last_device = event.device;
    } else if (type == EVENT_FAILED) {
        event.stack = stacks_take(OWNER_IS_BEYOND_VENDOR);
        allocator = caller_kind_mark(&event);
    } else if (request->pinned_for != NO_DEVICE) {
        event.pinned_for = (uint32_t)request->pinned_for;
    }
    /* An allocator's retry ends with its tensor, not with the segment. */
    if (type == EVENT_ALLOC && !(event.flags & (FLAG_FRAMEWORK | FLAG_SEGMENT)))
        oom_note_granted(&event);
    if (!(flags & FLAG_OUT_OF_MEMORY)) {
        publish(call, &event);
        return;
    }
    if (event.flags & FLAG_OF_POOL) {
        oom_publish_harmless(&event);
        return;
    }
    oom_publish(&event, allocator && event.flags & FLAG_TENSOR && allocator->is_for_a_tensor &&
                            allocator->is_for_a_tensor(event.stack));
}

HOT void call_allocated(const struct call *call, const struct allocation *allocation)
{
    publish_request(call, allocation, EVENT_ALLOC, 0);
}

RARE void call_failed(const struct call *call, const struct allocation *request, bool out_of_memory)
{
    /* A runtime's request fails too when the context that it makes on the way does. */
    out_of_memory &= call->limit || !oom_was_told(call->began);
    if (request->device == DEVICE_PINNED && !out_of_memory)
        return;
    publish_request(call, request, EVENT_FAILED, out_of_memory ? FLAG_OUT_OF_MEMORY : 0);
    if (call->innermost && !out_of_memory)
        trace_writer_flush();
}

/* A free pays for a stack, so that bad_free and use_after_free can show who freed a block. */
static void publish_free(const struct call *call, struct event *event)
{
    if (!call->innermost || !session_is_running())
        return;
    event->stack = stacks_take(OWNER_IS_BEYOND_VENDOR);
    registry_each (entry, allocator_hooks)
        event->marks |= (*entry)->marks_of_free ? (*entry)->marks_of_free() : 0;
    if (event->type == EVENT_FREE && process_setup.settings.tensors &&
        python_is_collecting(&event->collection))
        event->flags |= FLAG_COLLECTED;
    publish(call, event);
}

HOT void call_freed(const struct call *call, uint16_t space, uint64_t address)
{
    publish_free(call, &(struct event){.type = EVENT_FREE,
                                       .space = space,
                                       .address = address,
                                       .vendor_time = call->vendor_time});
}

RARE void call_refused_free(const struct call *call, int device, uint16_t space, uint64_t address,
                            bool vendor_knows)
{
    publish_free(call,
                 &(struct event){.type = EVENT_BAD_FREE,
                                 .device = (uint8_t)(device == NO_DEVICE ? DEVICE_PINNED : device),
                                 .space = space,
                                 .address = address,
                                 .flags = vendor_knows ? FLAG_VENDOR_KNOWS : 0});
}

void call_deferred(const struct call *call, int device, bool frees)
{
    if (device != NO_DEVICE)
        call_publish(call, &(struct event){.type = EVENT_DEFERRED,
                                           .device = (uint8_t)device,
                                           .flags = frees ? FLAG_FREES : 0});
}
