#include "shim/loader/unloads.h"

#include <dlfcn.h>

#include "shim/core/export.h"
#include "shim/loader/libc.h"
#include "shim/loader/namespaces.h"

_Atomic uint32_t unload_count;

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
