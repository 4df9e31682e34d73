/* A host may find a vendor's folder by asking dladdr about one of its functions. So the address of
 * one of our wrappers or exports is described as the function beneath; any other goes on as it is.
 */
#include <dlfcn.h>
#include <errno.h>

#include "shim/core/export.h"
#include "shim/loader/libc.h"
#include "shim/loader/next.h"
#include "shim/loader/vendor.h"

/* The linker's names for where this library starts and for a table that follows its code. */
extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char after_code[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));

static const void *beneath_export(const void *address, const void *caller)
{
    const void *target = NULL;
    int saved = errno;
    Dl_info info;

    if (!NEXT(dladdr)(address, &info) || info.dli_saddr != address || !info.dli_sname)
        return address;
    registry_each (vendor, vendors) {
        if (!target && vendor_hook(*vendor, info.dli_sname))
            target = next_binding(info.dli_sname, NULL, caller);
    }
    errno = saved;
    return target ? target : address;
}

UNINSTRUMENTED static const void *meant_by(const void *address, const void *caller)
{
    const void *target;

    if ((uintptr_t)address < (uintptr_t)library_start ||
        (uintptr_t)address >= (uintptr_t)after_code)
        return address;
    target = vendor_unwrap(address);
    return target ? target : beneath_export(address, caller);
}

EXPORT UNINSTRUMENTED int dladdr(const void *address, Dl_info *info)
{
    return NEXT(dladdr)(meant_by(address, __builtin_return_address(0)), info);
}

EXPORT UNINSTRUMENTED int dladdr1(const void *address, Dl_info *info, void **extra_info, int flags)
{
    return NEXT(dladdr1)(meant_by(address, __builtin_return_address(0)), info, extra_info, flags);
}
