/* The most readable path to each vertex. */
#ifndef SHIM_HOLDERS_GRAPH_PATHS_H
#define SHIM_HOLDERS_GRAPH_PATHS_H

#include "shim/holders/graph/graph.h"

struct path {
    uint32_t parent;
    uint32_t up;       /* the nearest ancestor that is no mere part of another */
    uint32_t cost;     /* plus one */
    uint32_t round;    /* 1 if it starts at a root; else each start has its own; 0 for no path */
    uint8_t via;       /* enum via */
    bool is_part;      /* of `up` */
    bool is_transient; /* it starts at a variable that is, and has taken no more than a step */
};

struct paths {
    VECTOR(struct path) of; /* by vertex */
    VECTOR(uint32_t) order; /* each after its parent */
};

/* Paths start at a root, or else at what only native code holds, or else in a dead cycle. Only the
 * edges that share in holding a vertex are left in the graph, and ROOT gets one to each start. */
bool paths_find(struct paths *paths, struct graph *graph);
void paths_free(struct paths *paths);

#endif
