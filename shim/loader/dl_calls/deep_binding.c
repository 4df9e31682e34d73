#include "shim/loader/dl_calls/deep_binding.h"

#include <string.h>

#include "shim/core/at_load.h"
#include "shim/core/export.h"
#include "shim/core/notes.h"
#include "shim/loader/objects/got_slots.h"
#include "shim/loader/vendor.h"
#include "tracker/base/table.h"

enum {
    MOST_OPENINGS = 32
};

enum timing {
    IN_TIME,
    LATE,  /* its constructors have run */
    ENDING /* and another thread may still be relocating it, so it is only looked at */
};

/* Each thread's latest dlopen, if that was a deep one and has not been dealt with. Visits to the
 * list take turns, and only they use these. */
static struct opening {
    const void *thread;
    const struct link_map *last_before; /* the end of the list at that time */
    uint64_t name;                      /* a hash */
} openings[MOST_OPENINGS];
AT_LOAD static _Atomic uint32_t pending; /* a bit for each */
static _Thread_local bool is_opening;    /* its address stands for the thread */
static dlsym_function *_Atomic dlsym_for_them;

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
    registry_each (vendor, vendors) {
        const struct hook *hook = vendor_hook(*vendor, slot->name);

        if (hook)
            return vendor_wrap_if_genuine(*vendor, hook, target);
    }
    /* Our other exports choose their own target, so a private copy of a function is left alone. */
    if (owner >= list->items + list->initial &&
        target != next_binding(slot->name, NULL, slot->address))
        return NULL;
    return strcmp(slot->name, "dlsym") ? ours : (void *)dlsym_for_them;
}

/* What one dlopen brought in lies at the end of the list, from the object that it was called for.
 */
static void rebind_from(const struct module_list *list, const struct module *root,
                        enum timing timing)
{
    for (const struct module *module = root; module < list->items + list->count; module++) {
        size_t cursor = 0;

        for (struct slot slot; slots_next(module, &cursor, &slot);) {
            void *replacement = replacement_for(list, root, module, &slot);

            if (replacement &&
                ((timing != ENDING && !slot_write(module, slot.address, replacement)) ||
                 (timing != IN_TIME && module_number(module, DT_INIT_ARRAYSZ))))
                note_blind_spot("%s was opened with RTLD_DEEPBIND, and some of its calls may not "
                                "have been tracked",
                                root->name);
        }
    }
}

static void settle(const struct opening *opening)
{
    pending &= ~(UINT32_C(1) << (opening - openings));
}

static void settle_own(void)
{
    for (const struct opening *opening = openings; opening < openings + MOST_OPENINGS; opening++) {
        if (opening->thread == &is_opening)
            settle(opening);
    }
    is_opening = false;
}

struct catching_up {
    const void *handle;
    enum timing timing;
};

/* Another thread's dlopen is known to have returned only if we have been given its handle. */
static void catch_up_with(const struct module_list *list, const struct opening *opening,
                          const struct catching_up *how)
{
    bool is_own = is_opening && opening->thread == &is_opening;

    for (size_t i = list->count;
         i-- > list->initial && list->items[i].map != opening->last_before;) {
        bool is_named = hash_of_name(list->items[i].path) == opening->name;
        bool is_given = list->items[i].map == how->handle;

        if (is_own ? is_named || is_given : is_named && (is_given || how->timing == ENDING)) {
            rebind_from(list, &list->items[i], how->timing);
            if (how->timing != ENDING)
                settle(opening);
            if (how->timing != ENDING && is_own)
                is_opening = false;
            return;
        }
    }
}

static void *catch_up(const struct module_list *list, void *how)
{
    for (size_t i = 0; i < MOST_OPENINGS; i++) {
        if (pending >> i & 1)
            catch_up_with(list, &openings[i], how);
    }
    return NULL;
}

static void *begin(const struct module_list *list, void *path)
{
    static unsigned turn;

    catch_up(list, &(struct catching_up){NULL, LATE});
    settle_own();
    if (!path)
        return NULL;
    /* A dlopen that failed stays pending if its thread then ends, so all may be taken. */
    turn = ~pending ? (unsigned)__builtin_ctz(~pending) : (turn + 1) % MOST_OPENINGS;
    openings[turn] =
        (struct opening){&is_opening, list->items[list->count - 1].map, hash_of_name(path)};
    pending |= UINT32_C(1) << turn;
    is_opening = true;
    return NULL;
}

void deep_binding_expect(const char *path, dlsym_function *their_dlsym)
{
    if (path)
        dlsym_for_them = their_dlsym;
    if (path || is_opening)
        modules_visit(begin, (void *)path);
}

static void *rebind_newcomers(const struct module_list *list, void *address)
{
    const struct module *root = next_scope_of(list, address);

    settle_own();
    if (root)
        rebind_from(list, root, IN_TIME);
    return NULL;
}

/* The start-up code that the compiler links into every library calls this if it exists, for gprof.
 */
EXPORT UNINSTRUMENTED void __gmon_start__(void)
{
    if (is_opening)
        modules_visit(rebind_newcomers, __builtin_return_address(0));
}

/* A library may lack that code, and a program built for gprof has the function itself. */
UNINSTRUMENTED void deep_binding_catch_up(void *handle)
{
    if (pending)
        modules_visit(catch_up, &(struct catching_up){handle, LATE});
}

void deep_binding_check_at_end(void)
{
    if (pending)
        modules_visit(catch_up, &(struct catching_up){NULL, ENDING});
}
