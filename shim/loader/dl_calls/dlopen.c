/* Notices the ways of loading a library that would go round our exports, and the closing of one.
 * See dlopen_entry.S. */
#include <dlfcn.h>
#include <stddef.h>

#include "shim/core/export.h"
#include "shim/loader/dl_calls/namespaces.h"
#include "shim/loader/dl_calls/new_libraries.h"
#include "shim/loader/libc.h"
#include "shim/loader/objects/unloads.h"

/* In dlsym_entry.S. */
__attribute__((visibility("hidden"))) dlsym_function deep_bound_dlsym;

void *dlopen_route(const char *path, int flags)
{
    new_libraries_expect(path, flags & RTLD_DEEPBIND ? deep_bound_dlsym : NULL);
    return libc_next(LIBC_dlopen);
}

void *dlmopen_route(Lmid_t namespace, const char *path, int flags)
{
    new_libraries_expect(namespace == LM_ID_BASE ? path : NULL,
                         flags & RTLD_DEEPBIND ? deep_bound_dlsym : NULL);
    if (namespace != LM_ID_BASE)
        namespaces_expect();
    return libc_next(LIBC_dlmopen);
}

/* Unlike dlopen, dlclose does not care who calls it, so it is safe to wrap. */
EXPORT int dlclose(void *handle)
{
    int result;

    namespaces_check();
    /* Before, for a library that another thread loads into the gap; after, for what the closing
     * library's destructors made us remember. */
    unload_count++;
    result = NEXT(dlclose)(handle);
    unload_count++;
    return result;
}
