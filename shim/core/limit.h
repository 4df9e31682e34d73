/* MEMTRACK_LIMIT: decides, before a vendor is called, whether a request fits under the cap.
 *
 * An admitted request is a claim until its events are published, so that racing threads cannot
 * share out the same bytes. A thread has one claim: that of its innermost wrapper. */
#ifndef SHIM_CORE_LIMIT_H
#define SHIM_CORE_LIMIT_H

#include "shim/calls/call.h"
#include "shim/process/process.h"

struct limit_request {
    int device;
    uint64_t bytes;
    uint32_t pool; /* the parent id of the pool whose slack may serve it, or 0 */
};

static inline bool limit_is_set(void)
{
    return __builtin_expect(process_setup.settings.limit.is_set, false);
}

/* What the setting gives a device of this index and capacity; 0 for no cap. */
uint64_t limit_cap_for(int index, uint64_t capacity);
/* Gives a device its cap, before any request for it. */
void limit_open(int device, uint64_t cap);
/* Leaves a kind of memory out of what counts against the cap. Call it before recording any. */
void limit_exempt(int device, enum memory_kind kind);
uint64_t limit_reserved(int device);

/* When this is false the call must fail unforwarded; call_failed then blames the limit. */
bool limit_admit(struct call *call, struct limit_request request);
void limit_drop_claim(void);

/* Call it once the outcome of an admitted call has been published. */
static inline int limit_settle(int result)
{
    if (limit_is_set())
        limit_drop_claim();
    return result;
}

/* As FORWARD, but gives `refusal` in its place unless `admitted`, which is evaluated only under a
 * limit. */
#define FORWARD_IF(admitted, refusal, call, ...)                \
    (!limit_is_set() || (admitted) ? FORWARD(call, __VA_ARGS__) \
                                   : (call_enter_vendor(call), call_leave_vendor(call, refusal)))

#endif
