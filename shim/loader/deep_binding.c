#include "shim/loader/deep_binding.h"

#include <string.h>

#include "shim/backends/backend.h"
#include "shim/export.h"
#include "shim/loader/next.h"
#include "shim/loader/slots.h"
#include "shim/notes.h"
#include "tracker/table.h"

/* In dlsym_entry.S. */
__attribute__((visibility("hidden"))) dlsym_function deep_bound_dlsym;

/* The last object in the list before this thread's latest dlopen, if that was a deep one and has
 * not been dealt with. */
static _Thread_local const struct link_map *last_before;
static _Thread_local uint64_t wanted_name; /* a hash */

static uint64_t hash_of_name(const char *path)
{
    const char *name = basename(path);

    return hash_bytes(0, name, strlen(name));
}

/* What the slot holds, or will hold after its first call. NULL if only the global scope has it. */
static void *target_of(const struct module_list *list, const struct module *root,
                       const struct module *module, const struct slot *slot)
{
    void *held;

    memcpy(&held, slot->address, sizeof held);
    if (modules_containing(list, held) != module)
        return held;
    return next_in_scope(list, root, slot->name, slot_version(module, slot));
}

static void *replacement_for(const struct module_list *list, const struct module *root,
                             const struct module *module, const struct slot *slot)
{
    void *ours = module_function(list->self, slot->name, "MEMTRACK_UNVERSIONED");
    void *target = ours ? target_of(list, root, module, slot) : NULL;
    const struct module *owner = target ? modules_containing(list, target) : NULL;

    if (!owner || owner == list->self)
        return NULL;
    for (const struct backend *const *backend = backends; *backend; backend++) {
        const struct hook *hook = backend_hook(*backend, slot->name);

        if (hook)
            return hook_wrap_if_genuine(*backend, hook, target);
    }
    /* Our other exports choose their own target, so a private copy of a function is left alone. */
    if (owner >= list->items + list->initial &&
        target != next_binding(slot->name, NULL, slot->address))
        return NULL;
    return strcmp(slot->name, "dlsym") ? ours : (void *)deep_bound_dlsym;
}

/* What one dlopen brought in lies at the end of the list, from the object that it was called for.
 */
static void rebind_from(const struct module_list *list, const struct module *root, bool is_late)
{
    for (const struct module *module = root; module < list->items + list->count; module++) {
        size_t cursor = 0;

        for (struct slot slot; slots_next(module, &cursor, &slot);) {
            void *replacement = replacement_for(list, root, module, &slot);

            if (replacement && (!slot_write(module, slot.address, replacement) ||
                                (is_late && module_number(module, DT_INIT_ARRAYSZ))))
                note_blind_spot("%s was opened with RTLD_DEEPBIND, and some of its calls may not "
                                "have been tracked",
                                root->name);
        }
    }
}

static void *last_map(const struct module_list *list, void *unused)
{
    (void)unused;
    return (void *)list->items[list->count - 1].map;
}

void deep_binding_expect(const char *path)
{
    deep_binding_catch_up(NULL);
    last_before = path ? modules_visit(last_map, NULL) : NULL;
    wanted_name = path ? hash_of_name(path) : 0;
}

static void *rebind_newcomers(const struct module_list *list, void *address)
{
    const struct module *root = next_scope_of(list, address);

    if (root)
        rebind_from(list, root, false);
    return NULL;
}

/* The start-up code that the compiler links into every library calls this if it exists, for gprof.
 */
EXPORT UNINSTRUMENTED void __gmon_start__(void)
{
    if (last_before) {
        last_before = NULL;
        modules_visit(rebind_newcomers, __builtin_return_address(0));
    }
}

static void *rebind_if_new(const struct module_list *list, void *handle)
{
    for (size_t i = list->count; i-- > list->initial && list->items[i].map != last_before;) {
        if (list->items[i].map == handle || hash_of_name(list->items[i].path) == wanted_name) {
            last_before = NULL;
            rebind_from(list, &list->items[i], true);
            break;
        }
    }
    return NULL;
}

/* A library may lack that code, and a program built for gprof has the function itself. */
UNINSTRUMENTED void deep_binding_catch_up(void *handle)
{
    if (last_before)
        modules_visit(rebind_if_new, handle);
}
