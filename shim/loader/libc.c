#include "shim/loader/libc.h"

#include <pthread.h>
#include <string.h>

#include "shim/core/at_load.h"
#include "shim/core/export.h"
#include "shim/loader/next.h"
#include "shim/loader/objects/locks.h"

AT_LOAD static void *_Atomic found[LIBC_FUNCTION_COUNT];
AT_LOAD static _Atomic bool is_found;

static bool is_libc(const struct module *module)
{
    return module && (!strcmp(module->name, "libc.so.6") || !strcmp(module->name, "libdl.so.2") ||
                      !strcmp(module->name, "libpthread.so.0"));
}

static void *find_each(const struct module_list *list, void *unused)
{
    /* One text, since a table of pointers would have to be relocated in every process. */
#define X(name) #name "\0"
    const char *name = LIBC_FUNCTIONS(X);
#undef X

    for (size_t i = 0; *name; name += strlen(name) + 1)
        found[i++] = next_definition(list, name);
    loader_may_lock_thread_start = is_libc(modules_containing(list, (void *)pthread_create));
    is_found = true;
    return unused;
}

UNINSTRUMENTED void libc_find_all(void)
{
    if (!is_found)
        modules_visit(find_each, NULL);
}

UNINSTRUMENTED void *libc_next(enum libc_function function)
{
    libc_find_all();
    return found[function];
}

/* Not another library's wrapper of it, which may wait for a thread that needs the list's lock. */
static void *find_own_dlopen(const struct module_list *list, void *own)
{
    for (size_t i = 0; !own && i < list->count; i++) {
        if (is_libc(&list->items[i]))
            own = module_function(&list->items[i], "dlopen", NULL);
    }
    return own;
}

bool libc_try_open(const char *name, int flags, void **handle)
{
    static void *_Atomic own;

    if (!own)
        own = modules_visit(find_own_dlopen, NULL);
    return loader_try_open((dlopen_function *)own, name, flags, handle);
}
