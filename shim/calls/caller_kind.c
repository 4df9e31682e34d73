#include "shim/calls/caller_kind.h"

#include <string.h>

#include "shim/core/session.h"
#include "shim/stacks/native/libraries.h"
#include "tracker/base/inlining.h"

enum {
    REMEMBERED_STACKS = 1 << 18
};

/* An answer is a byte: the kind, that it is known, and the number of the hook from 1. */
enum {
    ANSWER_KIND = 3,
    ANSWER_KNOWN = 4,
    ANSWER_HOOK_SHIFT = 3
};

RARE static uint8_t classify(const struct stack *stack)
{
    const char *owner = catalog_name(&session.catalog, stack->owner);
    const char *path =
        catalog_name(&session.catalog, catalog_binary(&session.catalog, stack->caller).path);
    const struct framework *framework = framework_of_owner(owner);
    const struct framework *allocator = path ? framework_of_allocator(basename(path)) : NULL;

    if (!framework)
        return !owner || library_is_known(owner) ? CALLER_LIBRARY : CALLER_PROGRAM;
    if (!allocator && framework->allocator_files)
        return CALLER_FRAMEWORK;
    for (size_t i = 0; i < registry_count(allocator_hooks); i++) {
        if (registry_at(allocator_hooks, i)->framework == (allocator ? allocator : framework))
            return CALLER_ALLOCATOR | (i + 1) << ANSWER_HOOK_SHIFT;
    }
    return CALLER_ALLOCATOR;
}

const struct allocator_hook *caller_kind_mark(struct event *request)
{
    /* Dense, since the stack's own entry would cost two cache misses. */
    static _Atomic uint8_t known[REMEMBERED_STACKS];
    uint32_t stack = request->stack;
    uint8_t answer =
        stack < REMEMBERED_STACKS ? atomic_load_explicit(&known[stack], memory_order_relaxed) : 0;

    if (!answer) {
        answer = classify(catalog_stack(&session.catalog, stack)) | ANSWER_KNOWN;
        if (stack < REMEMBERED_STACKS)
            known[stack] = answer;
    }
    request->flags |= (answer & ANSWER_KIND) << CALLER_SHIFT;
    answer >>= ANSWER_HOOK_SHIFT;
    return answer ? registry_at(allocator_hooks, answer - 1) : NULL;
}
