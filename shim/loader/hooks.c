#include "shim/loader/hooks.h"

#include <errno.h>

#include "shim/core/notes.h"
#include "shim/loader/next.h"
#include "shim/loader/objects/modules.h"
#include "shim/loader/objects/unloads.h"

struct binding hook_bindings[BINDINGS][BINDING_WAYS];

static void *module_at(const struct module_list *list, void *address)
{
    return (void *)modules_containing(list, address);
}

static void *is_ours(const struct module_list *list, void *address)
{
    return modules_containing(list, address) == list->self ? address : NULL;
}

void *hook_try_wrap(const struct hook *hook, void *target)
{
    if (modules_visit(is_ours, target))
        return target;
    for (size_t slot = 0; slot < HOOK_SLOTS; slot++) {
        void *held = NULL;

        if (atomic_compare_exchange_strong(&hook->targets[slot], &held, target) || held == target)
            return hook->wrappers[slot];
    }
    /* A library that is loaded and closed again and again comes back at new addresses. */
    for (size_t slot = 0; slot < HOOK_SLOTS && loader_era() > 1; slot++) {
        void *held = hook->targets[slot];

        if (!modules_visit(module_at, held) &&
            atomic_compare_exchange_strong(&hook->targets[slot], &held, target))
            return hook->wrappers[slot];
    }
    return NULL;
}

void *hook_wrap(const struct hook *hook, void *target)
{
    void *wrapper = hook_try_wrap(hook, target);

    if (wrapper)
        return wrapper;
    note_blind_spot("%s has more than %d definitions; calls to the others were not tracked",
                    hook->symbol, HOOK_SLOTS);
    return target;
}

static void remember(struct binding *binding, uint32_t era, const void *caller, uintptr_t export,
                     void *target)
{
    uint32_t sequence = binding->sequence & ~1u;

    if (!atomic_compare_exchange_strong(&binding->sequence, &sequence, sequence + 1))
        return;
    binding->era = era;
    binding->caller = caller;
    binding->export = export;
    binding->target = target;
    binding->sequence = sequence + 2;
}

void *hook_bind_anew(const struct hook *hook, const char *version, const void *caller)
{
    uintptr_t export = hook_export_key(hook, version);
    struct binding *ways = hook_ways(export, caller);
    uint32_t era = loader_era();
    int saved = errno;
    void *target = next_binding(hook->symbol, version, caller);

    if (target)
        remember(&ways[ways->era == era], era, caller, export, target);
    errno = saved;
    return target;
}
