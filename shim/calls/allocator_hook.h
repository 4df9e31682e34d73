/* How a framework whose allocator is hooked marks the calls that it makes to a vendor. */
#ifndef SHIM_CALLS_ALLOCATOR_HOOK_H
#define SHIM_CALLS_ALLOCATOR_HOOK_H

#include "tracker/analysis/framework.h"
#include "tracker/events/event.h"

struct allocator_hook {
    const struct framework *framework;
    /* Flags a request from one of its allocator_files as a segment, or as one tensor. */
    void (*mark_request)(struct event *event);
    /* These two may be NULL. False only if the stack shows that a request to the allocator is for
     * something else. */
    bool (*is_for_a_tensor)(uint32_t stack);
    /* The marks of any free on this thread, or 0. */
    uint8_t (*marks_of_free)(void);
};

REGISTRY(const struct allocator_hook, allocator_hooks);

#endif
