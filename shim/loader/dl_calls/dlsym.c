/* Answers dlsym for the names that we hook; every other look-up goes on untouched. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "shim/core/export.h"
#include "shim/loader/dl_calls/namespaces.h"
#include "shim/loader/dl_calls/new_libraries.h"
#include "shim/loader/dl_calls/rebind.h"
#include "shim/loader/next.h"
#include "shim/loader/objects/unloads.h"
#include "shim/loader/plugin_entry.h"
#include "shim/loader/vendor.h"

/* Returned in two registers. With no answer, dlsym_entry.S jumps to `next`. */
struct route {
    void *answer;
    dlsym_function *next;
};

enum {
    RECENT_HANDLE_BITS = 6,
    TELLING_LETTERS = 5 /* no hooked name is shorter, even without its suffix */
};

/* Each holds a handle plus the era in which it was seen. */
static _Atomic uintptr_t recent_handles[1 << RECENT_HANDLE_BITS];

/* For each character, a bit for each of the first places at which some name of ours has it. */
static _Atomic uint8_t places_of[UINT8_MAX + 1];
/* The next dlsym, once places_of is complete. */
static dlsym_function *_Atomic ready;

UNINSTRUMENTED static inline _Atomic uintptr_t *recent_of(const void *handle)
{
    return &recent_handles[(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >>
                           (64 - RECENT_HANDLE_BITS)];
}

UNINSTRUMENTED static inline uintptr_t mark_of(const void *handle)
{
    return (uintptr_t)handle + ((uintptr_t)loader_era() << 48);
}

UNINSTRUMENTED static inline bool is_met(const void *handle)
{
    return handle == RTLD_DEFAULT || handle == RTLD_NEXT ||
           atomic_load_explicit(recent_of(handle), memory_order_acquire) == mark_of(handle);
}

UNINSTRUMENTED static void meet(void *handle)
{
    uintptr_t mark = mark_of(handle);

    new_libraries_catch_up(handle);
    namespaces_check();
    rebind_plugin(handle);
    *recent_of(handle) = mark;
}

UNINSTRUMENTED static void learn_name(const char *name)
{
    for (unsigned place = 0; name && place < TELLING_LETTERS && name[place]; place++) {
        _Atomic uint8_t *places = &places_of[(uint8_t)name[place]];

        if (!(*places >> place & 1))
            *places |= (uint8_t)(1 << place);
    }
}

UNINSTRUMENTED static void learn_names(void)
{
    registry_each (vendor, vendors) {
        for (size_t i = 0; i < (*vendor)->hook_count; i++)
            learn_name((*vendor)->hooks[i].symbol);
    }
    registry_each (entry, plugin_entries)
        learn_name((*entry)->name);
    ready = next_dlsym();
}

/* The end of a name has no place, so nothing is read beyond it. */
UNINSTRUMENTED static inline bool may_be_ours(const char *name)
{
#pragma GCC unroll 8
    for (unsigned place = 0; place < TELLING_LETTERS; place++) {
        if (!(atomic_load_explicit(&places_of[(uint8_t)name[place]], memory_order_relaxed) &
              1 << place))
            return false;
    }
    return true;
}

UNINSTRUMENTED static void *answer(const struct vendor *vendor, void *handle, const char *name,
                                   struct caller caller)
{
    const struct hook *hook = vendor_hook(vendor, name);
    int saved = errno;
    void *found = NULL;

    if (hook && (found = next_lookup(handle, name, caller)))
        found = vendor_wrap_if_genuine(vendor, hook, found);
    else if (!hook && vendor->is_unknown_variant && vendor->is_unknown_variant(name) &&
             (found = next_lookup(handle, name, caller)))
        vendor_note_unknown_variant(name);
    errno = saved;
    return found;
}

static void *answer_with_plugin(const struct plugin_entry *entry, void *handle,
                                struct caller caller)
{
    int saved = errno;
    void *found = next_lookup(handle, entry->name, caller);

    found = found ? entry->wrap(found) : NULL;
    errno = saved;
    return found;
}

static void *precedes_us(const struct module_list *list, void *address)
{
    const struct module *module = modules_containing(list, address);

    return module && module < list->self ? address : NULL;
}

static void *look_after_us(void *handle, const char *name)
{
    void *volatile found = next_dlsym()(handle, name); /* not a tail call: we are the caller */

    return found;
}

/* Nobody after the caller defines the name, but before glibc 2.36 RTLD_NEXT would find our export.
 * RTLD_DEFAULT never does, and where it fails too it leaves the same text for dlerror. */
static void hide_export(struct route *route, void **handle, const char *name, const void *caller)
{
    int saved = errno;

    if (modules_visit(precedes_us, (void *)caller)) {
        if (next_dlsym()(RTLD_DEFAULT, name))
            route->next = look_after_us;
        else
            *handle = RTLD_DEFAULT;
    }
    errno = saved;
}

UNINSTRUMENTED __attribute__((noinline)) static struct route
find_route(void **handle, const char *name, struct caller caller)
{
    struct route route = {NULL, next_dlsym()};

    if (!ready)
        learn_names();
    if (!is_met(*handle))
        meet(*handle);
    registry_each (vendor, vendors) {
        if (!name || name[0] != (*vendor)->prefix[0] || name[1] != (*vendor)->prefix[1])
            continue;
        route.answer = answer(*vendor, *handle, name, caller);
        if (!route.answer && *handle == RTLD_NEXT && vendor_hook(*vendor, name))
            hide_export(&route, handle, name, caller.address);
    }
    registry_each (entry, plugin_entries) {
        /* A sanitizer looks up its own strcmp. */
        if (name && name[0] == (*entry)->name[0] && name[1] == (*entry)->name[1] &&
            !strcmp(name, (*entry)->name))
            route.answer = answer_with_plugin(*entry, *handle, caller);
    }
    return route;
}

/* `next` is given the handle as this leaves it. */
UNINSTRUMENTED struct route dlsym_route(void **handle, const char *name, const void *caller,
                                        bool is_deep_bound)
{
    dlsym_function *next = atomic_load_explicit(&ready, memory_order_acquire);

    if (next && name && !may_be_ours(name) && is_met(*handle))
        return (struct route){NULL, next};
    return find_route(handle, name, (struct caller){caller, is_deep_bound});
}
