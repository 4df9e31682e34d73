#include "tracker/analysis/framework.h"

#include <string.h>

const struct framework *framework_of_allocator(const char *file_name)
{
    registry_each (entry, frameworks) {
        for (const char *const *start = (*entry)->allocator_files; start && *start; start++) {
            if (file_name && !strncmp(file_name, *start, strlen(*start)))
                return *entry;
        }
    }
    return NULL;
}

const struct framework *framework_of_owner(const char *owner)
{
    registry_each (entry, frameworks) {
        if (owner && (*entry)->library.name && !strcmp(owner, (*entry)->library.name))
            return *entry;
    }
    return framework_of_allocator(owner);
}

const struct framework_advice *framework_advice_for(const char *owner)
{
    const struct framework *framework = framework_of_owner(owner);
    const struct framework_advice *advice = framework ? framework->advice : NULL;

    registry_each (entry, frameworks) {
        if (!advice && (*entry)->advice && (*entry)->advice->is_default)
            advice = (*entry)->advice;
    }
    return advice;
}
