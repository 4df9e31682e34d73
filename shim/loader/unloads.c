#include "shim/loader/unloads.h"

#include <dlfcn.h>

#include "shim/export.h"
#include "shim/loader/namespaces.h"
#include "shim/loader/next.h"

_Atomic uint32_t unload_count;

/* Unlike dlopen, dlclose does not care who calls it, so it is safe to wrap. */
EXPORT int dlclose(void *handle)
{
    static int (*_Atomic next)(void *);
    int result;

    if (!next)
        next = (int (*)(void *))next_definition("dlclose");
    if (!next)
        next = (int (*)(void *))next_dlsym()(RTLD_NEXT, "dlclose");
    namespaces_check();
    /* Before, for a library that another thread loads into the gap; after, for what the closing
     * library's destructors made us remember. */
    unload_count++;
    result = next(handle);
    unload_count++;
    return result;
}
