/* Chooses the objects that a person would let go of, and charges each block to one. */
#ifndef SHIM_HOLDERS_ROWS_H
#define SHIM_HOLDERS_ROWS_H

#include "shim/holders/graph/dominators.h"
#include "shim/holders/graph/paths.h"

/* Of a vertex, and of what the paths through it lead to. */
struct branch {
    uint64_t bytes;
    uint32_t row;      /* the vertex that it is told under */
    uint32_t children; /* that have bytes */
    /* Of a row: another that refers to it, or ROOT; and another way into what it holds. */
    uint32_t alias;
    struct edge way_in;
    bool has_seen_path; /* among the edges: a second one from its parent is an alias */
    bool has_model;
    bool is_open; /* its children may have rows of their own */
};

struct rows {
    VECTOR(struct branch) of; /* by vertex; free it with vector_free */
};

bool rows_choose(struct rows *rows, const struct graph *graph, const struct paths *paths,
                 const struct dominators *dominators);
/* The row that would free a block. If there is none, the row on its path. */
uint32_t rows_find(const struct rows *rows, const struct paths *paths,
                   const struct dominators *dominators, uint32_t block);

#endif
