#include "shim/holders/graph/paths.h"

enum cost {
    COST_OF_STEP = 2,
    COST_OF_DETOUR = 8, /* to an instance's class, into a graph, or through a notebook's `Out` */
    COST_PAST_OWNER = 1 << 20,
    HIGHEST_COST = 1 << 30
};

enum {
    LEAST_PILE = 5
};

struct finder {
    struct paths *paths;
    struct graph *graph;
    struct neighbours referents;
    VECTOR(uint64_t) heap; /* each a cost, above a vertex */
    uint32_t round;
    bool failed;
};

static void heap_put(struct finder *finder, uint64_t entry)
{
    size_t at = finder->heap.count;

    if (!vector_push(&finder->heap, entry)) {
        finder->failed = true;
        return;
    }
    for (; at && finder->heap.items[(at - 1) / 2] > entry; at = (at - 1) / 2)
        finder->heap.items[at] = finder->heap.items[(at - 1) / 2];
    finder->heap.items[at] = entry;
}

static uint32_t heap_take(struct finder *finder)
{
    uint64_t *items = finder->heap.items, least = items[0], last = items[--finder->heap.count];
    size_t at = 0;

    for (size_t child; (child = 2 * at + 1) < finder->heap.count; at = child) {
        child += child + 1 < finder->heap.count && items[child + 1] < items[child];
        if (items[child] >= last)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return (uint32_t)least;
}

static bool is_part(const struct graph *graph, uint32_t from, uint32_t to)
{
    const struct vertex *referrer = vertex_at(graph, from), *vertex = vertex_at(graph, to);

    if (vertex->kind == VERTEX_CELL)
        return from != ROOT;
    return vertex->flags & VERTEX_IS_PART &&
           (vertex->owner == from ||
            (referrer->flags & VERTEX_IS_PART && referrer->owner == vertex->owner));
}

static uint32_t cost_of(const struct graph *graph, uint32_t from, uint32_t to)
{
    const struct vertex *referrer = vertex_at(graph, from), *vertex = vertex_at(graph, to);

    if (from == ROOT)
        return graph->roots.items[vertex->root].cost;
    if (vertex->flags & VERTEX_IS_CLAIMED && vertex->owner && vertex->owner != from)
        return COST_PAST_OWNER;
    if (is_part(graph, from, to) || referrer->kind == VERTEX_NODE)
        return 0;
    if (vertex->kind == VERTEX_NODE || graph_is_outputs(graph, to) ||
        (vertex->kind == VERTEX_TRACEBACK && referrer->kind != VERTEX_EXCEPTION) ||
        (vertex->flags & VERTEX_IS_CLASS && referrer->kind > VERTEX_NAMESPACE))
        return COST_OF_DETOUR;
    return COST_OF_STEP;
}

static void offer(struct finder *finder, uint32_t from, uint32_t to, uint32_t cost)
{
    struct path *path = &finder->paths->of.items[to];

    if (path->round || (path->cost && path->cost <= cost))
        return;
    path->parent = from;
    path->cost = cost < HIGHEST_COST ? cost : HIGHEST_COST;
    heap_put(finder, (uint64_t)path->cost << 32 | to);
}

static void settle(struct finder *finder, uint32_t id, enum via of_start)
{
    struct path *path = &finder->paths->of.items[id];
    const struct path *parent = &finder->paths->of.items[path->parent];
    enum vertex_kind kind = vertex_at(finder->graph, id)->kind;
    enum via own = kind == VERTEX_NODE                                    ? VIA_GRAPH
                   : kind == VERTEX_EXCEPTION || kind == VERTEX_TRACEBACK ? VIA_EXCEPTION
                                                                          : VIA_OBJECT;

    path->round = finder->round;
    path->up = parent->is_part ? parent->up : path->parent;
    path->is_part = is_part(finder->graph, path->parent, id);
    path->is_transient = vertex_at(finder->graph, id)->flags & VERTEX_IS_TRANSIENT ||
                         vertex_at(finder->graph, path->up)->flags & VERTEX_IS_TRANSIENT;
    path->via = path->parent == ROOT ? of_start : parent->via;
    if (path->via != VIA_NATIVE && own > path->via)
        path->via = own;
    finder->paths->order.items[finder->paths->order.count++] = id;
}

static void spread_from(struct finder *finder, uint32_t start, enum via via)
{
    finder->round++;
    offer(finder, ROOT, start, 1);
    while (finder->heap.count) {
        uint32_t id = heap_take(finder);

        if (finder->paths->of.items[id].round)
            continue;
        settle(finder, id, via);
        neighbours_each(other, &finder->referents, id)
            offer(finder, id, *other,
                  finder->paths->of.items[id].cost + cost_of(finder->graph, id, *other));
    }
}

static void spread_from_kinds(struct finder *finder, enum vertex_kind first, enum vertex_kind last,
                              enum via via)
{
    for (uint32_t id = 0; id < finder->graph->vertices.count; id++) {
        const struct vertex *vertex = vertex_at(finder->graph, id);
        const uint32_t *edges = &finder->referents.starts.items[id];

        /* A call's arguments are no holder, but a list that is still being filled is one. */
        if (via == VIA_OBJECT && vertex->kind >= VERTEX_DICT && edges[1] - edges[0] < LEAST_PILE)
            continue;
        if (vertex->kind >= first && vertex->kind <= last && !finder->paths->of.items[id].round &&
            (via == VIA_CYCLE || vertex->outside > 0))
            spread_from(finder, id, via);
    }
}

/* What is dead, or only in flight, takes nothing from a holder that has a name. */
static bool shares_in_holding(const struct finder *finder, struct edge edge)
{
    const struct path *to = &finder->paths->of.items[edge.to];
    const struct vertex *vertex = vertex_at(finder->graph, edge.to);

    if (vertex->flags & VERTEX_IS_CLAIMED && vertex->owner == to->parent)
        return edge.from == to->parent;
    if (edge.from == UNSEEN)
        return to->round == 1;
    return to->round && finder->paths->of.items[edge.from].round == to->round;
}

static void keep_edges_that_hold(struct finder *finder)
{
    struct graph *graph = finder->graph;
    size_t kept = 0;

    vector_each (edge, &graph->edges) {
        if (edge->from != ROOT && shares_in_holding(finder, *edge))
            graph->edges.items[kept++] = *edge;
    }
    graph->edges.count = kept;
    for (uint32_t id = UNSEEN; id < graph->vertices.count; id++) {
        const struct path *path = &finder->paths->of.items[id];

        if (id == UNSEEN || (path->round && path->parent == ROOT))
            finder->failed |= !vector_push(&graph->edges, (struct edge){ROOT, id});
    }
}

bool paths_find(struct paths *paths, struct graph *graph)
{
    struct finder finder = {.paths = paths, .graph = graph};

    finder.failed = !vector_reserve(&paths->of, graph->vertices.count) ||
                    !vector_reserve(&paths->order, graph->vertices.count) ||
                    !neighbours_make(&finder.referents, graph, false);
    if (!finder.failed) {
        spread_from(&finder, ROOT, VIA_OBJECT);
        /* What was not walked may refer to any of the rest. */
        if (!graph->is_cut_short) {
            spread_from_kinds(&finder, VERTEX_EXCEPTION, VERTEX_EXCEPTION, VIA_OBJECT);
            spread_from_kinds(&finder, VERTEX_INSTANCE, VERTEX_SEQUENCE, VIA_OBJECT);
            spread_from_kinds(&finder, VERTEX_DICT, VERTEX_NODE, VIA_NATIVE);
            for (enum vertex_kind kind = VERTEX_EXCEPTION; kind < VERTEX_TENSOR; kind++)
                spread_from_kinds(&finder, kind, kind, VIA_CYCLE);
        }
        keep_edges_that_hold(&finder);
    }
    neighbours_free(&finder.referents);
    vector_free(&finder.heap);
    return !finder.failed;
}

void paths_free(struct paths *paths)
{
    vector_free(&paths->of);
    vector_free(&paths->order);
}
