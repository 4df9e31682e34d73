/* Notices the ways of loading a library that would go round our exports. See dlopen_entry.S. */
#include <dlfcn.h>
#include <stddef.h>

#include "shim/loader/deep_binding.h"
#include "shim/loader/libc.h"
#include "shim/loader/namespaces.h"

void *dlopen_route(const char *path, int flags)
{
    deep_binding_expect(flags & RTLD_DEEPBIND ? path : NULL);
    return libc_next(LIBC_dlopen);
}

void *dlmopen_route(Lmid_t namespace, const char *path, int flags)
{
    deep_binding_expect(namespace == LM_ID_BASE && flags & RTLD_DEEPBIND ? path : NULL);
    if (namespace != LM_ID_BASE)
        namespaces_expect();
    return libc_next(LIBC_dlmopen);
}
