#include "shim/loader/next.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "shim/core/export.h"
#include "shim/loader/objects/got_slots.h"
#include "tracker/base/memory.h"

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_GLIBC "GLIBC_2.17"
#endif

struct search {
    const char *name, *version;
    const void *caller;
    void *global; /* what the loader found in the global scope */
};

static dlsym_function *_Atomic dlsym_beneath;

void next_dlsym_use(dlsym_function *function)
{
    dlsym_beneath = function;
}

UNINSTRUMENTED dlsym_function *next_dlsym(void)
{
    dlsym_function *found = atomic_load_explicit(&dlsym_beneath, memory_order_relaxed);

    if (!found) {
        /* dlvsym finds libc's; asking that again finds another preload's, which has no version. */
        found = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
        /* libc may have been loaded before us. */
        found = (dlsym_function *)(found ? found(RTLD_NEXT, "dlsym")
                                         : dlvsym(RTLD_DEFAULT, "dlsym", FIRST_GLIBC));
        atomic_store_explicit(&dlsym_beneath, found, memory_order_relaxed);
    }
    return found;
}

/* The first definition after `start`, in an object before the list's `end`th. */
static void *first_after(const struct module_list *list, const struct module *start, size_t end,
                         const struct search *search)
{
    void *found = NULL;

    for (const struct module *module = start + 1; !found && module < list->items + end; module++) {
        if (module != list->self)
            found = module_function(module, search->name, search->version);
    }
    return found;
}

/* Breadth first, as the loader searches an object that was loaded locally. */
static void *among_dependencies(const struct module_list *list, const struct module *root,
                                const struct search *search)
{
    static const struct module *first_room[USUAL_MODULES]; /* visits take turns */
    size_t bytes = list->count > USUAL_MODULES ? list->count * sizeof(void *) : 0, count = 0;
    const struct module **queue = bytes ? memory_get(bytes) : first_room;
    void *found = NULL;

    if (root && queue)
        queue[count++] = root;
    for (size_t at = 0; !found && at < count; at++) {
        const struct module *module = queue[at];

        for (const ElfW(Dyn) *entry = module->dynamic; !found && entry && entry->d_tag; entry++) {
            const struct module *needed = modules_needed(list, module, entry);
            size_t seen = 0;

            while (seen < count && queue[seen] != needed)
                seen++;
            if (needed && needed != list->self && seen == count) {
                queue[count++] = needed;
                found = module_function(needed, search->name, search->version);
            }
        }
    }
    if (bytes)
        memory_put(queue, bytes);
    return found;
}

/* The object whose loading brought this one in, if it was not opened by itself. */
static const struct module *first_to_need(const struct module_list *list,
                                          const struct module *module)
{
    for (const struct module *other = list->items + list->initial; other < module; other++) {
        for (const ElfW(Dyn) *entry = other->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
            if (modules_needed(list, other, entry) == module)
                return other;
        }
    }
    return NULL;
}

const struct module *next_scope_of(const struct module_list *list, const void *address)
{
    const struct module *root = modules_containing(list, address), *parent;

    while (root && (parent = first_to_need(list, root)))
        root = parent;
    return root;
}

void *next_in_scope(const struct module_list *list, const struct module *root, const char *name,
                    const char *version)
{
    void *own = root == list->self ? NULL : module_function(root, name, version);

    return own ? own : among_dependencies(list, root, &(struct search){name, version, NULL, NULL});
}

static void *in_callers_scope(const struct module_list *list, void *argument)
{
    const struct search *search = argument;

    return next_in_scope(list, next_scope_of(list, search->caller), search->name, search->version);
}

/* After a late start we stand where the first preload would. */
static void *after_us(const struct module_list *list, void *argument)
{
    return first_after(list, modules_came_late() ? list->items : list->self, list->count, argument);
}

void *next_definition(const struct module_list *list, const char *name)
{
    struct search search = {.name = name};
    void *found = after_us(list, &search);

    return found ? found : first_after(list, list->items, list->count, &search);
}

bool next_is_hidden(const struct module_list *list, const char *name)
{
    for (const struct module *module = list->items; module < list->self; module++) {
        if (module_function(module, name, NULL))
            return true;
    }
    return false;
}

/* The copy that the loader chose for the caller's other references to the same library. */
static void *beside_other_references(const struct module_list *list, const struct search *search)
{
    const struct module *caller = modules_containing(list, search->caller), *bound;
    void *found = NULL;
    size_t cursor = 0;

    for (struct slot slot; caller && !found && slots_next(caller, &cursor, &slot);) {
        bound = slot.is_import ? modules_containing(list, *slot.address) : NULL;
        if (bound != caller && bound != list->self)
            found = module_function(bound, search->name, search->version);
    }
    return found;
}

static void *bind(const struct module_list *list, void *argument)
{
    struct search *search = argument;
    void *first = after_us(list, search), *found;
    const struct module *owner = first ? modules_containing(list, first) : NULL;
    const struct module *global = modules_containing(list, search->global);

    if (!owner || owner < list->items + list->initial ||
        !first_after(list, owner, list->count, search))
        return first;
    /* Several copies came with dlopen. One that became global after the caller was loaded is not
     * what the caller was bound to. */
    if (global && global < modules_containing(list, search->caller))
        return search->global;
    if ((found = beside_other_references(list, search)) || (found = in_callers_scope(list, search)))
        return found;
    return global ? search->global : first;
}

void *next_binding(const char *name, const char *version, const void *caller)
{
    return modules_visit(bind, &(struct search){name, version, caller, NULL});
}

static void *keep_if_bindable(const struct module_list *list, void *argument)
{
    const struct search *search = argument;

    return module_function(modules_containing(list, search->global), search->name, search->version);
}

void *next_binding_by_loader(const char *name, const char *version, const void *caller)
{
    struct search search = {name, version, caller, next_dlsym()(RTLD_NEXT, name)};

    search.global = modules_visit(keep_if_bindable, &search);
    if (!search.global && version)
        search.global = dlvsym(RTLD_NEXT, name, version);
    dlerror();
    return modules_visit(bind, &search);
}

static void *after_caller(const struct module_list *list, void *argument)
{
    const struct search *search = argument;
    const struct module *caller = modules_containing(list, search->caller);
    const struct module *global = modules_containing(list, search->global);
    void *found;

    if (!caller || caller >= list->items + list->initial)
        return among_dependencies(list, caller, search);
    found = first_after(list, caller, list->initial, search);
    return found || !global || global <= caller ? found : search->global;
}

void *next_lookup(void *handle, const char *name, struct caller caller)
{
    struct search search = {name, NULL, caller.address, next_dlsym()(handle, name)};
    void *found = search.global;

    if (handle == RTLD_NEXT)
        found = modules_visit(after_caller, &search);
    else if (handle == RTLD_DEFAULT && (!found || caller.is_deep_bound))
        found = modules_visit(in_callers_scope, &search) ?: found;
    if (found && !search.global)
        dlerror();
    return found;
}
