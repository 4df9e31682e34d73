#include "shim/loader/objects/maps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "shim/core/input_file.h"
#include "tracker/base/memory.h"

#define DELETED " (deleted)"

enum {
    LONGEST_LINE = PATH_MAX + 256
};

/* "START-END rwxp ... PATH" */
static bool parse(char *line, struct mapping *mapping)
{
    char *rest, *path = strchr(line, '/');
    size_t length = path ? strlen(path) : 0;

    mapping->start = strtoull(line, &rest, 16);
    if (*rest != '-')
        return false;
    mapping->end = strtoull(rest + 1, &rest, 16);
    mapping->is_writable = !strncmp(rest, " rw", strlen(" rw"));
    mapping->is_code = rest[strlen(" rw")] == 'x';
    if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
        path[length - strlen(DELETED)] = '\0';
    mapping->path = path ? path : "";
    return true;
}

bool maps_search(bool (*is_wanted)(const struct mapping *, void *), void *argument)
{
    char *text = memory_get(LONGEST_LINE);
    size_t held = 0, offset = 0, got;
    bool found = false;
    struct input maps;

    if (text && input_open(&maps, "/proc/thread-self/maps")) {
        while (!found && (got = input_read(&maps, text + held, LONGEST_LINE - held, offset))) {
            char *line = text, *end;
            struct mapping mapping;

            offset += got;
            held += got;
            for (; !found && (end = memchr(line, '\n', (size_t)(text + held - line)));
                 line = end + 1) {
                *end = '\0';
                found = parse(line, &mapping) && is_wanted(&mapping, argument);
            }
            held -= (size_t)(line - text);
            memmove(text, line, held);
        }
        input_close(&maps);
    }
    memory_put(text, LONGEST_LINE);
    return offset;
}
