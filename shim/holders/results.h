/* Turns a search's graph into holders, and publishes them as events. */
#ifndef SHIM_HOLDERS_RESULTS_H
#define SHIM_HOLDERS_RESULTS_H

#include "shim/holders/reader.h"

/* While the heap is paused. It prunes the graph. */
void results_publish_holders(struct graph *graph, const struct object_reader *reader);
/* Of the blocks that have a role and no holder. */
void results_publish_roles(const struct graph *graph);

#endif
