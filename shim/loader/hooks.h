/* A hook is one vendor function that we wrap. It is reached in two ways.
 *
 * A look-up (dlsym, or a vendor's own) gets one of the hook's wrappers, each of which is tied to
 * one target for good: two copies of a library, or another tool's wrapper, keep their own calls.
 * A linked call reaches an export, which finds the target from who is calling. */
#ifndef SHIM_LOADER_HOOKS_H
#define SHIM_LOADER_HOOKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "shim/loader/objects/unloads.h"

enum {
    HOOK_SLOTS = 4,
    BINDINGS = 1024,
    BINDING_WAYS = 2
};

enum effect {
    EFFECT_ALLOC,
    EFFECT_FREE,
    EFFECT_RETAIN,
    EFFECT_MAP,
    EFFECT_CONTEXT,
    EFFECT_POOL,
    EFFECT_GRAPH,
    EFFECT_CAPTURE,
    EFFECT_WAIT,
    EFFECT_LAUNCH,
    EFFECT_LOOKUP,
    EFFECT_QUERY,
    EFFECTS
};

struct hook {
    const char *symbol;
    enum effect effect;
    void *wrappers[HOOK_SLOTS];
    void *_Atomic *targets; /* one for each wrapper */
};

/* The wrapper to hand out in place of `target`. */
void *hook_wrap(const struct hook *hook, void *target);
/* The same, but NULL when every wrapper is taken. */
void *hook_try_wrap(const struct hook *hook, void *target);
/* `sequence` is odd while an entry is written; a reader that sees it change has missed. */
struct binding {
    _Atomic uint32_t sequence, era;
    const void *_Atomic caller;
    _Atomic uintptr_t export;
    void *_Atomic target;
};
extern __attribute__((visibility("hidden"))) struct binding hook_bindings[BINDINGS][BINDING_WAYS];

/* Both lie in our library, so their low halves tell them apart. */
static inline uintptr_t hook_export_key(const struct hook *hook, const char *version)
{
    return (uintptr_t)hook + ((uintptr_t)version << 32);
}

static inline struct binding *hook_ways(uintptr_t export, const void *caller)
{
    return hook_bindings[((export ^ (uintptr_t)caller) * UINT64_C(0x9e3779b97f4a7c15) >> 54) %
                         BINDINGS];
}

__attribute__((cold)) void *hook_bind_anew(const struct hook *hook, const char *version,
                                           const void *caller);

/* Where a linked call to symbol@version goes; NULL when nothing lies beneath. It is inline because
 * every linked kernel launch passes through it. */
__attribute__((always_inline)) static inline void *
hook_bind(const struct hook *hook, const char *version, const void *caller)
{
    uintptr_t export = hook_export_key(hook, version);
    struct binding *ways = hook_ways(export, caller);

    for (struct binding *binding = ways; binding < ways + BINDING_WAYS; binding++) {
        uint32_t sequence = binding->sequence;
        void *target = binding->target;

        if (__builtin_expect(binding->caller == caller && binding->export == export &&
                                 binding->era == loader_era() &&
                                 binding->sequence == (sequence & ~1u),
                             1))
            return target;
    }
    return hook_bind_anew(hook, version, caller);
}

/* The same for a name that needs no hook of its own. */
#define HOOK_BIND(name, version, caller)                     \
    ({                                                       \
        static const struct hook bound = {.symbol = (name)}; \
        hook_bind(&bound, version, caller);                  \
    })

#endif
