/* What is mapped into this process, from /proc. */
#ifndef SHIM_LOADER_OBJECTS_MAPS_H
#define SHIM_LOADER_OBJECTS_MAPS_H

#include <stdbool.h>
#include <stdint.h>

struct mapping {
    uintptr_t start, end;
    bool is_code, is_writable;
    const char *path; /* empty if it is of no file */
};

/* Calls `is_wanted` for each until it is true. False when the list cannot be read. */
bool maps_search(bool (*is_wanted)(const struct mapping *mapping, void *argument), void *argument);

#endif
