/* Spells paths as Python would. Reports are posted in public, so a key or an attribute is shown
 * only if it looks like an identifier. Use it while the heap is paused. */
#ifndef SHIM_HOLDERS_NAMES_H
#define SHIM_HOLDERS_NAMES_H

#include "shim/holders/graph/paths.h"
#include "tracker/base/buffer.h"

/* Whether the last step to a vertex has a name, as a cache's inner workings have not. */
bool names_know_step(const struct graph *graph, const struct paths *paths, uint32_t id);
void names_write_path(struct buffer *out, const struct graph *graph, const struct paths *paths,
                      uint32_t id);
/* The path to one end of an edge, and the step to the other. If the latter's own path ends with the
 * same two vertices, this is another name for that step. */
void names_write_edge(struct buffer *out, const struct graph *graph, const struct paths *paths,
                      struct edge edge);
/* The function whose variable the path starts at, or NULL. */
const char *names_function(const struct graph *graph, const struct paths *paths, uint32_t id);

#endif
