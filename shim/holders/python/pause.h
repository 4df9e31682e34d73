/* Keeps Python's heap still: no other thread runs Python, and the collector does not start. */
#ifndef SHIM_HOLDERS_PYTHON_PAUSE_H
#define SHIM_HOLDERS_PYTHON_PAUSE_H

#include "shim/holders/python/cpython.h"
#include "tracker/base/memory.h"

struct pause {
    VECTOR(const char *) objects; /* all that the collector knows, up to a limit */
    bool has_all_objects;
    VECTOR(const char *) kept; /* new references, which are dropped when the pause has ended */
};

struct pause_work {
    bool (*may_begin)(void *argument); /* asked before the objects are listed, perhaps repeatedly */
    void (*run)(struct pause *pause, void *argument);
    void *argument;
};

/* With the GIL. An error that is being raised is put aside meanwhile. False if the work was not
 * run, as when the collector is running. */
bool pause_heap(struct pause_work work);
/* Takes over a new reference. For NULL it clears the error. */
const char *pause_keep(struct pause *pause, const char *object);

#endif
