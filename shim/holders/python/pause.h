/* Keeps Python's heap still: no other thread runs Python, and the collector does not start. */
#ifndef SHIM_HOLDERS_PYTHON_PAUSE_H
#define SHIM_HOLDERS_PYTHON_PAUSE_H

#include "shim/holders/python/cpython.h"
#include "tracker/base/memory.h"

struct pause {
    VECTOR(const char *) objects; /* all that the collector knows, up to a limit */
    bool has_all_objects;
    bool holds_objects;        /* a reference to each of those */
    VECTOR(const char *) kept; /* new references, which are dropped when the pause has ended */
};

/* With the GIL. An error that is being raised is put aside meanwhile. False if the collector is
 * running, and `work` was not called. */
bool pause_heap(void (*work)(struct pause *pause, void *argument), void *argument);
/* Takes over a new reference. For NULL it clears the error. */
const char *pause_keep(struct pause *pause, const char *object);

#endif
