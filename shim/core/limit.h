/* MEMTRACK_LIMIT: decides, before a vendor is called, whether a request fits under the cap.
 *
 * An admitted request is a claim until its events are published, so that racing threads cannot
 * share out the same bytes. A thread has one claim: that of its innermost wrapper. */
#ifndef SHIM_CORE_LIMIT_H
#define SHIM_CORE_LIMIT_H

#include "shim/core/setup.h"
#include "tracker/events/event.h"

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
uint64_t limit_of_device(int device); /* 0 for no cap */
uint64_t limit_reserved(int device);

/* 0 if the request is admitted, and else the cap that it does not fit under. */
uint64_t limit_claim(struct limit_request request);
void limit_drop_claim(void);

/* Call it once the outcome of an admitted call has been published. */
static inline int limit_settle(int result)
{
    if (limit_is_set())
        limit_drop_claim();
    return result;
}

#endif
