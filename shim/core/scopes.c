#include "shim/core/scopes.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/core/notes.h"
#include "shim/core/session.h"

enum {
    DEEPEST_SCOPE = 32,
    LONGEST_NAME = 255,
    MOST_SCOPES = 20000
};
enum thread_sort {
    THREAD_UNKNOWN,
    THREAD_MAIN,
    THREAD_OTHER
};

static _Thread_local struct {
    uint32_t scope;
    int depth;
    int unkept; /* the innermost pushes, which had no room */
    enum thread_sort sort;
} own;

static _Atomic uint32_t main_scope;
static _Atomic bool noted;

static void enter(uint32_t scope)
{
    if (own.sort == THREAD_UNKNOWN)
        own.sort = syscall(SYS_gettid) == getpid() ? THREAD_MAIN : THREAD_OTHER;
    own.scope = scope;
    if (own.sort == THREAD_MAIN)
        atomic_store_explicit(&main_scope, scope, memory_order_release);
}

static uint32_t add(const char *name)
{
    char kept[LONGEST_NAME + 1];
    size_t length = name ? strnlen(name, LONGEST_NAME) : 0;
    struct scope scope = {own.scope, 0};

    memcpy(kept, name ? name : "", length);
    kept[length] = '\0';
    /* Names that never repeat, such as "step 41", must not crowd out those of frames. */
    scope.name = catalog_count(&session.catalog, CATALOG_SCOPES) < MOST_SCOPES
                     ? catalog_add_name(&session.catalog, kept)
                     : intern_find(&session.catalog.tables[CATALOG_NAMES], kept, length);
    return scope.name ? catalog_add_scope(&session.catalog, scope) : 0;
}

int scopes_push(const char *name)
{
    int saved = errno;
    uint32_t scope = own.unkept || own.depth >= DEEPEST_SCOPE ? 0 : add(name);

    if (scope)
        enter(scope);
    else if (!atomic_exchange(&noted, true))
        note(NOTE_ONLY, "scopes that were too deep or too many count as the scope around them");
    errno = saved;
    if (own.depth == INT_MAX)
        return own.depth;
    own.unkept += !scope;
    return own.depth++;
}

int scopes_pop(void)
{
    if (!own.depth)
        return -1;
    if (own.unkept)
        own.unkept--;
    else
        enter(catalog_scope(&session.catalog, own.scope).parent);
    return --own.depth;
}

uint32_t scopes_current(void)
{
    return own.depth ? own.scope : atomic_load_explicit(&main_scope, memory_order_acquire);
}

static void become_main_thread(void)
{
    noted = false;
    own.sort = THREAD_MAIN;
    main_scope = own.scope;
}
AFTER_FORK(become_main_thread);
