/* Starts tracking in a process that has loaded the library with dlopen. For the Python module
 * alone, so it is not in the public header. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

#include "shim/core/export.h"
#include "shim/core/notes.h"
#include "shim/loader/dl_calls/redirect.h"
#include "shim/loader/libc.h"
#include "shim/loader/next.h"
#include "shim/loader/objects/locks.h"
#include "shim/loader/saved_pointers.h"
#include "shim/loader/vendor.h"
#include "shim/process/load.h"

struct request {
    struct heap_pointers heap;
    const char *error;
};

static bool has_started; /* under the loader's lock */

/* Gives the first object that it could not change, or NULL. */
static const struct module *redirect_slots(const struct module_list *list)
{
    const struct module *refused = NULL;

    for (const struct module *module = list->items; module < list->items + list->count; module++) {
        size_t cursor = 0;

        for (struct slot slot; slots_next(module, &cursor, &slot);) {
            void *replacement = redirect_replacement(list, NULL, module, &slot);

            if (replacement && !slot_write(module, slot.address, replacement) && !refused)
                refused = module;
        }
    }
    return refused;
}

static void *redirect_all(const struct module_list *list, void *heap)
{
    const struct module *refused;

    next_dlsym_use(next_definition(list, "dlsym"));
    if (!saved_pointers_redirect(list, heap))
        note_blind_spot("functions that were looked up before tracking began were not tracked");
    if ((refused = redirect_slots(list)))
        note_blind_spot("the calls of %s could not be redirected, and were not tracked",
                        *refused->name ? refused->name : "the program");
    return NULL;
}

/* Ours are read-only, like most. Writing back what one holds changes nothing. */
static void *refuses_writes(const struct module_list *list, void *answer)
{
    struct slot slot;

    return slots_next(list->self, &(size_t){0}, &slot) &&
                   !slot_write(list->self, slot.address, *slot.address)
               ? answer
               : NULL;
}

static void start(void *argument)
{
    struct request *request = argument;
    const char **error = &request->error;
    struct module self;

    *error = NULL;
    if (has_started ||
        (*error = modules_visit(refuses_writes, "the system does not let mprotect make a library's "
                                                "table of imports writable")))
        return;
    /* New libraries then find our exports, among them the one that tells us of their loading. */
    if (!modules_describe(&has_started, &self) ||
        !NEXT(dlopen)(self.path, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL)) {
        *error = "the loader would not add the library to the global scope";
        return;
    }
    has_started = true;
    load_finish();
    modules_visit(redirect_all, &request->heap);
}

/* NULL, or why it cannot: then nothing has been changed. `places` may hold vendors' functions. */
EXPORT const char *memtrack_start(uintptr_t *const *places, size_t count)
{
    static _Atomic bool has_told_vendors;
    struct request request = {{places, count},
                              "the dynamic loader is busy in another thread, or is not glibc's"};
    int saved = errno;

    if (!modules_came_late())
        return NULL;
    loader_run_alone(start, &request);
    /* Not with the loader locked: another thread may be waiting for it inside a driver. */
    if (!request.error && !atomic_exchange(&has_told_vendors, true))
        TELL_VENDORS(after_late_start);
    errno = saved;
    return request.error;
}
