#include "shim/loader/dl_calls/new_libraries.h"

#include <string.h>

#include "shim/core/at_load.h"
#include "shim/core/export.h"
#include "shim/core/notes.h"
#include "shim/loader/dl_calls/redirect.h"
#include "shim/loader/next.h"
#include "tracker/base/table.h"

enum {
    MOST_OPENINGS = 32
};

enum timing {
    IN_TIME,
    LATE,  /* its constructors have run */
    ENDING /* and another thread may still be relocating it, so it is only looked at */
};

/* Each thread's latest dlopen, if its libraries need us and it has not been dealt with. Visits to
 * the list take turns, and only they use these. */
static struct opening {
    const void *thread;
    const struct link_map *last_before; /* the end of the list at that time */
    uint64_t name;                      /* a hash */
    bool is_deep;
} openings[MOST_OPENINGS];
AT_LOAD static _Atomic uint32_t pending; /* a bit for each */
static _Thread_local bool is_opening;    /* its address stands for the thread */
static dlsym_function *_Atomic dlsym_for_deep;

static uint64_t hash_of_name(const char *path)
{
    const char *name = basename(path);

    return hash_bytes(0, name, strlen(name));
}

/* What one dlopen brought in lies at the end of the list, from the object that it was called for.
 */
static void rebind_from(const struct module_list *list, const struct module *root, bool is_deep,
                        enum timing timing)
{
    for (const struct module *module = root; module < list->items + list->count; module++) {
        size_t cursor = 0;

        for (struct slot slot; slots_next(module, &cursor, &slot);) {
            void *replacement = redirect_replacement(list, is_deep ? root : NULL, module, &slot);

            if (replacement && is_deep && !strcmp(slot.name, "dlsym"))
                replacement = (void *)dlsym_for_deep;
            if (replacement &&
                ((timing != ENDING && !slot_write(module, slot.address, replacement)) ||
                 (timing != IN_TIME && module_number(module, DT_INIT_ARRAYSZ))))
                note_blind_spot("%s was opened %s, and some of its calls may not have been tracked",
                                root->name, is_deep ? "with RTLD_DEEPBIND" : "after a late start");
        }
    }
}

static void settle(const struct opening *opening)
{
    pending &= ~(UINT32_C(1) << (opening - openings));
}

/* Gives whether it was a deep one. */
static bool settle_own(void)
{
    bool was_deep = false;

    for (size_t i = 0; i < MOST_OPENINGS; i++) {
        if (pending >> i & 1 && openings[i].thread == &is_opening) {
            was_deep = openings[i].is_deep;
            settle(&openings[i]);
        }
    }
    is_opening = false;
    return was_deep;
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
            rebind_from(list, &list->items[i], opening->is_deep, how->timing);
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

static void *begin(const struct module_list *list, void *argument)
{
    static unsigned turn;
    struct opening *opening = argument;

    catch_up(list, &(struct catching_up){NULL, LATE});
    settle_own();
    if (!opening)
        return NULL;
    /* A dlopen that failed stays pending if its thread then ends, so all may be taken. */
    turn = ~pending ? (unsigned)__builtin_ctz(~pending) : (turn + 1) % MOST_OPENINGS;
    opening->last_before = list->items[list->count - 1].map;
    openings[turn] = *opening;
    pending |= UINT32_C(1) << turn;
    is_opening = true;
    return NULL;
}

void new_libraries_expect(const char *path, dlsym_function *deep_dlsym)
{
    bool is_deep = deep_dlsym;

    if (is_deep)
        dlsym_for_deep = deep_dlsym;
    if (path && (is_deep || modules_came_late()))
        modules_visit(begin, &(struct opening){&is_opening, NULL, hash_of_name(path), is_deep});
    else if (is_opening)
        modules_visit(begin, NULL);
}

static void *rebind_newcomers(const struct module_list *list, void *address)
{
    const struct module *root = next_scope_of(list, address);
    bool is_deep = settle_own();

    if (root)
        rebind_from(list, root, is_deep || !modules_came_late(), IN_TIME);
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
UNINSTRUMENTED void new_libraries_catch_up(void *handle)
{
    if (pending)
        modules_visit(catch_up, &(struct catching_up){handle, LATE});
}

void new_libraries_check_at_end(void)
{
    if (pending)
        modules_visit(catch_up, &(struct catching_up){NULL, ENDING});
}
