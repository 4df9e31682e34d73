#include "shim/holders/rows.h"

#include "shim/holders/names.h"
#include "shim/holders/python/objects.h"

enum {
    /* An attribute is told apart from one part in so many of its object. */
    LEAST_SHARE = 8,
    /* What a layer keeps beside its weights is the model's, up to this many bytes. */
    LEAST_BESIDE_MODEL = 1 << 20,
    MOST_FIELDS = 8 /* of a dictionary that is used as a trainer's record */
};

struct chooser {
    struct branch *of;
    const struct graph *graph;
    const struct paths *paths;
    struct table first_dead; /* by class */
};

static bool is_instance(enum vertex_kind kind)
{
    return kind >= VERTEX_INSTANCE && kind <= VERTEX_METHOD;
}

static bool is_layer(const struct vertex *vertex, const struct path *path)
{
    return vertex->flags & VERTEX_IS_CLAIMED && vertex->owner == path->parent;
}

static void weigh(const struct chooser *chooser)
{
    for (size_t i = chooser->paths->order.count; i-- > 1;) {
        uint32_t id = chooser->paths->order.items[i];
        const struct vertex *vertex = vertex_at(chooser->graph, id);
        const struct path *path = &chooser->paths->of.items[id];
        struct branch *branch = &chooser->of[id], *up = &chooser->of[path->up];

        if (vertex->kind == VERTEX_BLOCK)
            branch->bytes = ((const struct live_block *)vertex->object)->size;
        if (!branch->bytes)
            continue;
        branch->has_model |= vertex->kind == VERTEX_MODEL || vertex->kind == VERTEX_OPTIMIZER;
        up->bytes += branch->bytes;
        up->has_model |= branch->has_model;
        up->children++;
    }
}

/* A pile is one row, as is a record of records such as a checkpoint. A path goes on only where that
 * tells things apart, or leads to nearly all. */
static bool has_own_row(const struct chooser *chooser, uint32_t id)
{
    const struct path *path = &chooser->paths->of.items[id];
    const struct vertex *vertex = vertex_at(chooser->graph, id);
    const struct vertex *holder = vertex_at(chooser->graph, path->up);
    const struct branch *branch = &chooser->of[id], *up = &chooser->of[path->up];
    bool is_most = 3 * branch->bytes > 2 * up->bytes, is_wanted;

    if (holder->kind <= VERTEX_NAMESPACE || graph_is_outputs(chooser->graph, path->up))
        return true;
    if (holder->kind == VERTEX_SEQUENCE)
        return is_most && is_instance(vertex->kind);
    if (holder->kind == VERTEX_DICT && is_most && is_instance(vertex->kind))
        return true;
    if (holder->kind == VERTEX_DICT)
        is_wanted = (is_most && vertex->kind != VERTEX_DICT) ||
                    (up->has_model && up->children <= MOST_FIELDS);
    else if (holder->kind == VERTEX_MODEL || holder->kind == VERTEX_TENSOR) /* its weight's hook */
        is_wanted = branch->bytes >= LEAST_BESIDE_MODEL &&
                    (holder->kind == VERTEX_MODEL || vertex->kind < VERTEX_TENSOR);
    else if (!(vertex->flags & VERTEX_IS_NATIVE) &&
             object_type(vertex->object) == object_type(holder->object))
        is_wanted = is_most && vertex->kind == VERTEX_FUNCTION; /* or else a linked list */
    else
        is_wanted = is_most || up->has_model ||
                    (vertex->kind != VERTEX_TENSOR && branch->bytes >= up->bytes / LEAST_SHARE);
    return is_wanted && names_know_step(chooser->graph, chooser->paths, id);
}

/* A loop leaves a dead cycle in each round, and those are one row. */
static uint32_t row_of_dead(struct chooser *chooser, uint32_t id)
{
    uintptr_t type = (uintptr_t)object_type(vertex_at(chooser->graph, id)->object);

    if (!table_get(&chooser->first_dead, type, 0))
        (void)table_put(&chooser->first_dead, type, 0, id);
    return table_get(&chooser->first_dead, type, 0) ?: id;
}

static void place(struct chooser *chooser, uint32_t id)
{
    const struct path *path = &chooser->paths->of.items[id];
    const struct vertex *vertex = vertex_at(chooser->graph, id);
    struct branch *branch = &chooser->of[id];
    const struct branch *up = &chooser->of[path->up];

    branch->row = up->row;
    if (path->up == ROOT)
        branch->row = path->via == VIA_CYCLE    ? row_of_dead(chooser, id)
                      : path->via == VIA_NATIVE ? ROOT
                                                : id;
    else if (path->is_part || !up->is_open)
        return;
    else if (is_layer(vertex, path))
        branch->is_open = vertex->kind == VERTEX_MODEL || vertex->kind == VERTEX_TENSOR;
    else if (branch->bytes && has_own_row(chooser, id))
        branch->row = id;
    if (branch->row == id)
        branch->is_open = path->via != VIA_CYCLE && vertex->kind != VERTEX_EXCEPTION &&
                          vertex->kind <= VERTEX_FRAME;
}

/* A function's parameters, and a class's instances, are no names that anyone would look for. */
static bool may_be_alias(const struct chooser *chooser, struct edge edge)
{
    const struct path *path = &chooser->paths->of.items[edge.from];
    const struct vertex *from = vertex_at(chooser->graph, path->is_part ? path->up : edge.from);

    /* Such as the items of a dictionary that are also its attributes. */
    if (from->kind > VERTEX_NAMESPACE &&
        (path->is_part ? path->up : edge.from) == chooser->paths->of.items[edge.to].up)
        return false;
    return !path->is_transient && (from->kind <= VERTEX_NAMESPACE ||
                                   !(vertex_at(chooser->graph, edge.to)->flags & VERTEX_IS_CLASS));
}

static void find_other_ways(const struct chooser *chooser, const struct dominators *dominators)
{
    vector_each (edge, &chooser->graph->edges) {
        const struct branch *to = &chooser->of[edge->to];
        struct branch *row = &chooser->of[to->row];
        bool is_on_path = chooser->paths->of.items[edge->to].parent == edge->from;

        if (edge->from == ROOT || to->row == ROOT || dominates(dominators, to->row, edge->from))
            continue;
        if (edge->to != to->row) {
            if (chooser->of[edge->from].row != to->row &&
                (!row->way_in.to || to->bytes > chooser->of[row->way_in.to].bytes))
                row->way_in = *edge;
        } else if (is_on_path && !row->has_seen_path) {
            row->has_seen_path = true;
        } else if (!row->alias && may_be_alias(chooser, *edge)) {
            row->alias = edge->from;
        }
    }
}

bool rows_choose(struct rows *rows, const struct graph *graph, const struct paths *paths,
                 const struct dominators *dominators)
{
    struct chooser chooser = {.graph = graph, .paths = paths};

    if (!vector_reserve(&rows->of, graph->vertices.count))
        return false;
    chooser.of = rows->of.items;
    weigh(&chooser);
    for (size_t i = 1; i < paths->order.count; i++)
        place(&chooser, paths->order.items[i]);
    find_other_ways(&chooser, dominators);
    table_free(&chooser.first_dead);
    return true;
}

/* Two lists of one small object may share their graphs: then it is the object that holds them. */
uint32_t rows_find(const struct rows *rows, const struct paths *paths,
                   const struct dominators *dominators, uint32_t block)
{
    uint32_t row = rows->of.items[block].row, up = paths->of.items[row].up;

    return !dominates(dominators, row, block) && paths->of.items[up].up != ROOT &&
                   rows->of.items[up].row == up && !rows->of.items[up].has_model &&
                   dominates(dominators, up, block)
               ? up
               : row;
}
