#include "shim/loader/vendor.h"

#include <string.h>

#include "shim/core/export.h"
#include "shim/core/notes.h"

/* Each names a `struct vendor NAME_vendor`. */
#define VENDORS(X) X(cuda) X(hip) X(xpu) X(ascend_rt) X(ascend_acl) X(paddle)

#define X(name) extern const struct vendor name##_vendor;
VENDORS(X)
#undef X

#define X(name) &name##_vendor,
const struct vendor *const vendors[] = {VENDORS(X) NULL};
#undef X

UNINSTRUMENTED const struct hook *vendor_hook(const struct vendor *vendor, const char *symbol)
{
    for (size_t i = 0; *symbol == *vendor->prefix && i < vendor->hook_count; i++) {
        if (!strcmp(vendor->hooks[i].symbol, symbol))
            return &vendor->hooks[i];
    }
    return NULL;
}

void vendor_note_unknown_variant(const char *name)
{
    note_blind_spot("a form of %s that memtrack does not know was looked up; calls to it were not "
                    "tracked",
                    name);
}
