#include "shim/loader/dl_calls/redirect.h"

#include <string.h>

#include "shim/loader/next.h"
#include "shim/loader/vendor.h"

enum {
    MOST_CXX_EXPORTS = 32
};

/* PyTorch refers to C++ names by the hundred thousand, and those are slow to hash. */
static bool may_be_exported(const struct module *self, const char *name)
{
    static const char *ours[MOST_CXX_EXPORTS]; /* visits take turns */
    static size_t count;

    if (name[0] != '_' || name[1] != 'Z')
        return true;
    if (!count) {
        const char *end = self->strings + module_number(self, DT_STRSZ);

        for (const char *own = self->strings; own < end; own += strlen(own) + 1) {
            if (!strncmp(own, "_Z", 2) && count < MOST_CXX_EXPORTS)
                ours[count++] = own;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(name, ours[i]))
            return true;
    }
    return count == MOST_CXX_EXPORTS;
}

/* What the slot holds, or will hold after its first call. NULL if that is bound to be ours. */
static void *target_of(const struct module_list *list, const struct module *deep_root,
                       const struct module *module, const struct slot *slot)
{
    const char *version = slot_version(module, slot);
    void *held;

    memcpy(&held, slot->address, sizeof held);
    if (modules_containing(list, held) != module)
        return held;
    held = deep_root ? next_in_scope(list, deep_root, slot->name, version) : NULL;
    return held || !modules_came_late() ? held : next_binding(slot->name, version, slot->address);
}

void *redirect_replacement(const struct module_list *list, const struct module *deep_root,
                           const struct module *module, const struct slot *slot)
{
    void *ours = may_be_exported(list->self, slot->name)
                     ? module_function(list->self, slot->name, "MEMTRACK_UNVERSIONED")
                     : NULL;
    void *target = ours ? target_of(list, deep_root, module, slot) : NULL;
    const struct module *owner = target ? modules_containing(list, target) : NULL;

    if (!owner || owner == list->self)
        return NULL;
    registry_each (vendor, vendors) {
        const struct hook *hook = vendor_hook(*vendor, slot->name);

        if (hook)
            return vendor_wrap_if_genuine(*vendor, hook, target);
    }
    /* Our other exports choose their own target, so a private copy of a function is left alone. */
    if (owner >= list->items + list->initial &&
        target != next_binding(slot->name, NULL, slot->address))
        return NULL;
    return ours;
}
