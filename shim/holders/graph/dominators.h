/* A vertex dominates another if every way from ROOT to the other passes it: letting go of the one
 * frees the other. */
#ifndef SHIM_HOLDERS_GRAPH_DOMINATORS_H
#define SHIM_HOLDERS_GRAPH_DOMINATORS_H

#include "shim/holders/graph/graph.h"

/* Vertices are numbered so that those which one dominates are a run that starts with itself. */
struct dominated {
    uint32_t first, count; /* 0 if ROOT does not lead to it */
};

struct dominators {
    VECTOR(struct dominated) of; /* by vertex; free it with vector_free */
};

bool dominators_find(struct dominators *dominators, const struct graph *graph);

static inline bool dominates(const struct dominators *dominators, uint32_t one, uint32_t other)
{
    const struct dominated *of = dominators->of.items;

    return of[other].first - of[one].first < of[one].count;
}

#endif
