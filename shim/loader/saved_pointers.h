/* A runtime looks up the driver's functions once, and keeps their addresses in static variables.
 * After a late start those are given the wrappers that a look-up would have answered with. */
#ifndef SHIM_LOADER_SAVED_POINTERS_H
#define SHIM_LOADER_SAVED_POINTERS_H

#include "shim/loader/objects/modules.h"

/* More such variables, outside any library's data. */
struct heap_pointers {
    uintptr_t *const *places;
    size_t count;
};

/* Inside modules_visit, with the loader locked. False if they could not be searched for. */
bool saved_pointers_redirect(const struct module_list *list, const struct heap_pointers *heap);

#endif
