#include "shim/loader/vendor.h"

#include <string.h>

#include "shim/core/export.h"
#include "shim/core/notes.h"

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

bool vendor_owns_file(const char *path)
{
    const char *file = basename(path);
    size_t stem = strcspn(file, ".-");

    if (!file[stem])
        return false;
    registry_each (vendor, vendors) {
        for (const char *name = (*vendor)->libraries; name && *name; name += strspn(name, " ")) {
            size_t length = strcspn(name, " ");

            if (length == stem && !memcmp(file, name, stem))
                return true;
            name += length;
        }
    }
    return false;
}

void *vendor_wrap_if_genuine(const struct vendor *vendor, const struct hook *hook, void *target)
{
    return !vendor->is_genuine || vendor->is_genuine(target) ? hook_wrap(hook, target) : target;
}

void *vendor_unwrap(const void *function)
{
    registry_each (vendor, vendors) {
        const struct hook *hooks = (*vendor)->hooks;

        for (size_t at = 0; at < (*vendor)->hook_count * HOOK_SLOTS; at++) {
            if (hooks[at / HOOK_SLOTS].wrappers[at % HOOK_SLOTS] == function)
                return hooks[at / HOOK_SLOTS].targets[at % HOOK_SLOTS];
        }
    }
    return NULL;
}

/* For tests and debuggers: the function behind one of our wrappers, else the argument. */
EXPORT void *memtrack_unwrap(void *function)
{
    void *target = vendor_unwrap(function);

    return target ? target : function;
}
