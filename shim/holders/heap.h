/* Walks Python's heap into a graph. */
#ifndef SHIM_HOLDERS_HEAP_H
#define SHIM_HOLDERS_HEAP_H

#include "shim/holders/reader.h"

/* First what the modules and the running frames lead to, and then the rest. The frames that `error`
 * has unwound count as still running; it may be NULL. */
void heap_walk(struct graph *graph, const struct pause *pause, const struct object_reader *reader,
               const char *error);
/* Only hands the optimizers to the reader. */
void heap_read_optimizers(struct graph *graph, const struct pause *pause,
                          const struct object_reader *reader);

#endif
