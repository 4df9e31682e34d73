/* What refers to what, from the roots of a job down to the blocks of its tensors. Nothing in this
 * folder calls Python. */
#ifndef SHIM_HOLDERS_GRAPH_GRAPH_H
#define SHIM_HOLDERS_GRAPH_GRAPH_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/events/holders.h"

/* The first two vertices. The second stands for references that are counted but were not seen. */
enum {
    ROOT,
    UNSEEN
};

enum vertex_kind {
    VERTEX_OPAQUE,    /* it is not looked into */
    VERTEX_VARIABLE,  /* these two are roots: a running function's variable, */
    VERTEX_NAMESPACE, /* and a module's dictionary */
    VERTEX_EXCEPTION, /* objects, with those first whose class best names a dead cycle */
    VERTEX_INSTANCE,
    VERTEX_MODEL,
    VERTEX_OPTIMIZER,
    VERTEX_THREAD_LOCAL,
    VERTEX_GENERATOR,
    VERTEX_FUNCTION,
    VERTEX_METHOD,
    VERTEX_DICT,
    VERTEX_SEQUENCE,
    VERTEX_FRAME,
    VERTEX_CELL,
    VERTEX_TRACEBACK,
    VERTEX_TENSOR, /* from here on, the framework adds edges */
    VERTEX_STORAGE,
    VERTEX_SAVED, /* what a node, or a checkpoint, has saved */
    VERTEX_NODE,  /* of autograd's graph */
    VERTEX_BLOCK
};

enum vertex_flag {
    VERTEX_IS_PART = 1 << 0,    /* of its owner, such as its `__dict__`: a path skips it */
    VERTEX_IS_CLAIMED = 1 << 1, /* it is charged to its owner, whoever else refers to it */
    VERTEX_IS_CLASS = 1 << 2,
    VERTEX_IS_NATIVE = 1 << 3,    /* `object` is the framework's own, and not Python's */
    VERTEX_IS_TRANSIENT = 1 << 4, /* a parameter, or a library's variable */
    VERTEX_WAS_QUEUED = 1 << 5    /* for the framework to read */
};

struct vertex {
    const char *object;
    union {
        int32_t outside; /* its references that no edge explains */
        uint32_t root;   /* a root's place in the list of them */
    };
    uint32_t owner; /* or ROOT */
    uint8_t kind, flags;
};

struct edge {
    uint32_t from, to;
};

/* Both are Python's strings, or NULL. A namespace with no name is the script's own. */
struct root {
    const char *name, *function;
    uint8_t cost; /* of a path that starts at it */
};

/* A tensor that the ledger has. */
struct live_block {
    uint64_t address, size;
    uint32_t vertex, group; /* or 0 */
    uint16_t space;
    uint8_t device;
    uint8_t role;  /* that the objects show */
    bool is_saved; /* by a graph */
};

struct graph {
    VECTOR(struct vertex) vertices;
    VECTOR(struct edge) edges;
    VECTOR(struct root) roots;
    VECTOR(struct live_block) blocks; /* by address */
    VECTOR(uint32_t) index;           /* vertices by their objects' addresses */
    uint32_t named;                   /* a root leads to the vertices before this one */
    uint32_t most_vertices, most_edges, ticks;
    uint64_t deadline;
    const char *outputs; /* a notebook's `Out`, or NULL */
    bool is_cut_short, has_graphs;
};

static inline struct vertex *vertex_at(const struct graph *graph, uint32_t id)
{
    return &graph->vertices.items[id];
}

static inline bool graph_is_outputs(const struct graph *graph, uint32_t id)
{
    return graph->outputs && vertex_at(graph, id)->object == graph->outputs;
}

/* These give ROOT for none. An addition moves the vertices. */
uint32_t graph_find(const struct graph *graph, const char *object);
uint32_t graph_add(struct graph *graph, struct vertex vertex);
/* It explains one of the references to `to`, which may be none. False at a limit. */
bool graph_link(struct graph *graph, uint32_t from, uint32_t to);
/* Charges a vertex to an owner, unless it has one. Either may be none. */
void graph_claim(struct graph *graph, uint32_t id, uint32_t owner);
/* Makes an object a part of an owner, and returns its vertex. ROOT if it has none, or an owner. */
uint32_t graph_mark_part(struct graph *graph, const char *object, uint32_t owner);
/* Cheap enough for every step. */
bool graph_has_time(struct graph *graph);
/* The block that an address lies in, or NULL. */
struct live_block *graph_block_at(const struct graph *graph, uint64_t address);
uint32_t graph_vertex_of_block(struct graph *graph, struct live_block *block);
/* Drops the vertices that lead to no block, and numbers the others anew. Nothing can be added or
 * found afterwards. */
bool graph_prune(struct graph *graph);
void graph_free(struct graph *graph);

/* The edges that leave each vertex, or that reach it. */
struct neighbours {
    VECTOR(uint32_t) starts, others;
};
bool neighbours_make(struct neighbours *neighbours, const struct graph *graph, bool backwards);
void neighbours_free(struct neighbours *neighbours);

#define neighbours_each(other, neighbours, id)                                                \
    for (const uint32_t *other = (neighbours)->others.items + (neighbours)->starts.items[id]; \
         other < (neighbours)->others.items + (neighbours)->starts.items[(id) + 1]; other++)

#endif
