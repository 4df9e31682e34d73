/* One call to a vendor, from a wrapper's point of view: forward it, then say what happened.
 *
 * A call may pass several of our wrappers on its way down, such as the runtime's and then the
 * driver's. The innermost one with the same effect records it and the others stay silent. */
#ifndef SHIM_CALLS_CALL_H
#define SHIM_CALLS_CALL_H

#include <errno.h>

#include "shim/calls/oom.h"
#include "shim/core/devices.h"
#include "shim/core/handle_holds.h"
#include "shim/core/limit.h"
#include "shim/core/session.h"
#include "shim/loader/hooks.h"
#include "tracker/base/inlining.h"

struct call {
    const struct hook *hook;
    void *target; /* the function to forward to */
    const void *caller;
    uint64_t began;
    uint64_t vendor_time; /* of an allocation or a free, in microseconds */
    uint64_t limit;       /* the cap that it was refused for, or 0 */
    uintptr_t subject;    /* see call_is_for */
    uint32_t returns_before;
    uint32_t stands_for; /* how many calls its time counts for; 0 if it is not timed */
    int *errno_at;
    int error; /* errno, as the host or the vendor left it */
    bool innermost;
    uint8_t activity;
};

/* How many calls with each effect have returned on this thread. */
extern _Thread_local uint32_t call_returns[EFFECTS];
/* How many requests for a device's memory, not the host's, this thread has recorded. */
extern _Thread_local uint32_t call_device_requests;
/* The device of the latest of those. */
extern _Thread_local uint8_t call_last_device;

/* A call to a framework's pool; see pool_guard.h. */
struct pool_call {
    struct pool_call *outer;
    int device;     /* that it has asked a vendor for memory on, or NO_DEVICE */
    uint64_t key;   /* if set, pool_device knows it before another thread can use the block */
    uint32_t stack; /* of its latest request */
};
/* The one that this thread is in, or NULL. */
extern _Thread_local struct pool_call *call_pool;

/* How many more allocations, and frees, this thread leaves untimed. */
extern _Thread_local uint8_t call_untimed[EFFECT_FREE + 1];

/* How many more launches this thread makes before it tells of them; 0 for never. */
extern _Thread_local uint16_t call_launches_untold;

void call_tell_launches(void);
void call_start_timing(struct call *call);
void call_stop_timing(struct call *call);

static inline struct call call_begin(const struct hook *hook, void *target, const void *caller)
{
    return (struct call){
        .hook = hook, .target = target, .caller = caller, .errno_at = &errno, .error = errno};
}

static inline void call_enter_vendor(struct call *call)
{
    enum effect effect = call->hook->effect;

    if (effect == EFFECT_ALLOC || effect == EFFECT_GRAPH)
        holds_check();
    call->returns_before = call_returns[effect];
    call->began = ring_head(&session.reporter.ring);
    if (effect <= EFFECT_FREE) {
        if (call_untimed[effect])
            call_untimed[effect]--;
        else
            call_start_timing(call);
    }
    *call->errno_at = call->error;
}

static inline int call_leave_vendor(struct call *call, int result)
{
    call->error = *call->errno_at;
    if (call->hook->effect <= EFFECT_FREE && call->stands_for)
        call_stop_timing(call);
    call->innermost = call_returns[call->hook->effect]++ == call->returns_before;
    return result;
}

static inline int call_end(const struct call *call, int result)
{
    *call->errno_at = call->error;
    return result;
}

/* Says what a call that is no request does, and to what: a kernel, say, or a device's index. If it
 * runs out of memory, a later success with the same two cancels that failure. */
static inline void call_is_for(struct call *call, enum activity activity, uintptr_t subject)
{
    call->activity = (uint8_t)activity;
    call->subject = subject;
}

static inline struct attempt call_attempt(const struct call *call)
{
    return (struct attempt){call->hook, call->target, call->began, call->subject, call->activity};
}

/* Ends a wrapper. `hook` is the call's, given again so that its effect is a constant. */
__attribute__((always_inline)) static inline int call_finish(const struct call *call,
                                                             const struct hook *hook, int result)
{
    /* First, so that a launch need not touch errno at all. */
    call_end(call, result);
    if (hook->effect == EFFECT_LAUNCH && call_launches_untold && !--call_launches_untold)
        call_tell_launches();
    if (oom_may_concern(hook->effect, result) && !call->limit)
        oom_review(call_attempt(call), result);
    return result;
}

/* Calls the vendor's function, which has the type of the hooked `symbol`. */
#define FORWARD(call, symbol, ...) \
    (call_enter_vendor(call),      \
     call_leave_vendor(call, ((type_of_##symbol *)(call)->target)(__VA_ARGS__)))

/* When this is false the call must fail unforwarded; call_failed then blames the limit. */
static inline bool call_admit(struct call *call, struct limit_request request)
{
    call->limit = limit_claim(request);
    return !call->limit;
}

/* As FORWARD, but gives `refusal` in its place unless `admitted`, which is evaluated only under a
 * limit. */
#define FORWARD_IF(admitted, refusal, call, ...)                \
    (!limit_is_set() || (admitted) ? FORWARD(call, __VA_ARGS__) \
                                   : (call_enter_vendor(call), call_leave_vendor(call, refusal)))

struct allocation {
    uint64_t address, size;
    uint64_t total; /* of a failure, as in its event */
    int device;     /* an id from devices_open, DEVICE_PINNED, or NO_DEVICE to record nothing */
    int pinned_for; /* the id of the device that pinned memory is for, if the vendor has one */
    union {
        uint32_t parent; /* one of these two, as FLAG_IN_POOL says */
        uint32_t pool, group;
    };
    uint16_t space;
    enum memory_kind kind;
    uint16_t flags;
};

void call_allocated(const struct call *call, const struct allocation *allocation);
/* Pinned memory has no count of failures, so only running out of it is recorded. */
void call_failed(const struct call *call, const struct allocation *request, bool out_of_memory);
void call_freed(const struct call *call, uint16_t space, uint64_t address);
/* The vendor refused the address itself. `vendor_knows` it as memory of some sort, or may. */
void call_refused_free(const struct call *call, int device, uint16_t space, uint64_t address,
                       bool vendor_knows);
/* A request that only adds to a plan, such as a graph's. */
void call_deferred(const struct call *call, int device, bool frees);
/* Any other event. With no session there is nothing for it to change, so it is dropped. */
void call_publish(const struct call *call, struct event *event);

/* The space in which a device's vendor last gave out addresses; SPACE_POINTERS before that. */
uint16_t call_space_of(int device);

#endif
