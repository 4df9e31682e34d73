#include "shim/stacks/python/layout.h"

#include "shim/stacks/python/builds.h"
#include "tracker/base/memory.h"

const struct python_layout *python_layout_of(unsigned minor, bool free_threaded)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (layouts[i].minor == minor && layouts[i].free_threaded == free_threaded)
            return &layouts[i];
    }
    return NULL;
}

unsigned python_layout_index(const struct python_layout *layout)
{
    return (unsigned)(layout - layouts);
}
