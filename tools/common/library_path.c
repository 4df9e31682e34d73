#include "tools/common/library_path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracker/base/memory.h"

const char *library_path(void)
{
    /* In the build folder, under a prefix, and after `pip install --target`. */
    static const char *const places[] = {"/" LIBRARY_NAME, "/../lib/" LIBRARY_NAME,
                                         "/../memtrack/" LIBRARY_NAME};
    static char found[PATH_MAX];
    char folder[PATH_MAX], path[2 * PATH_MAX];

    if (!realpath("/proc/self/exe", folder))
        return NULL;
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, sizeof path, "%s%s", folder, places[i]);
        if (realpath(path, found))
            return found;
    }
    return NULL;
}
