#include "tracker/analysis/framework.h"

#include <string.h>

#include "tracker/base/memory.h"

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

union sentences {
    struct framework_advice advice;
    const char *each[sizeof(struct framework_advice) / sizeof(const char *)];
};

struct framework_advice framework_advice_for(const char *owner)
{
    const struct framework *framework = framework_of_owner(owner);
    union sentences own = {{0}}, usual = {{0}};

    if (framework && framework->advice)
        own.advice = *framework->advice;
    registry_each (entry, frameworks) {
        if ((*entry)->has_default_advice && (*entry)->advice)
            usual.advice = *(*entry)->advice;
    }
    for (size_t i = 0; i < COUNT_OF(own.each); i++)
        own.each[i] = own.each[i] ? own.each[i] : usual.each[i];
    return own.advice;
}
