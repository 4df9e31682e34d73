#include "shim/holders/graph/graph.h"

#include "tracker/base/os.h"

enum {
    SMALLEST_INDEX = 1 << 12,
    TICKS_PER_READING = 256 /* of the clock */
};

/* Objects of one page tend to be met together, so their slots are neighbours too. */
static uint32_t *slot_of(const struct graph *graph, const char *object)
{
    size_t mask = graph->index.count - 1;
    size_t at = (hash_mix(0, (uintptr_t)object >> 12) + ((uintptr_t)object >> 5)) & mask;

    while (graph->index.items[at] && vertex_at(graph, graph->index.items[at])->object != object)
        at = (at + 1) & mask;
    return &graph->index.items[at];
}

uint32_t graph_find(const struct graph *graph, const char *object)
{
    return graph->index.count ? *slot_of(graph, object) : ROOT;
}

static bool make_room_in_index(struct graph *graph)
{
    size_t size = graph->index.count ? 2 * graph->index.count : SMALLEST_INDEX;
    __typeof__(graph->index) larger = {.count = size};

    if (graph->vertices.count < graph->index.count / 2)
        return true;
    if (!vector_reserve(&larger, size))
        return false;
    vector_free(&graph->index);
    graph->index = larger;
    for (uint32_t id = 0; id < graph->vertices.count; id++) {
        if (vertex_at(graph, id)->object)
            *slot_of(graph, vertex_at(graph, id)->object) = id;
    }
    return true;
}

uint32_t graph_add(struct graph *graph, struct vertex vertex)
{
    uint32_t id = (uint32_t)graph->vertices.count;

    if (id >= graph->most_vertices || !make_room_in_index(graph) ||
        !vector_push(&graph->vertices, vertex)) {
        graph->is_cut_short = true;
        return ROOT;
    }
    if (vertex.object)
        *slot_of(graph, vertex.object) = id;
    return id;
}

bool graph_link(struct graph *graph, uint32_t from, uint32_t to)
{
    if (to == ROOT)
        return true;
    if (graph->edges.count >= graph->most_edges ||
        !vector_push(&graph->edges, (struct edge){from, to})) {
        graph->is_cut_short = true;
        return false;
    }
    if (vertex_at(graph, to)->kind > VERTEX_NAMESPACE && from != UNSEEN)
        vertex_at(graph, to)->outside--;
    return true;
}

void graph_claim(struct graph *graph, uint32_t id, uint32_t owner)
{
    if (id && owner && !vertex_at(graph, id)->owner) {
        vertex_at(graph, id)->owner = owner;
        vertex_at(graph, id)->flags |= VERTEX_IS_CLAIMED;
    }
}

uint32_t graph_mark_part(struct graph *graph, const char *object, uint32_t owner)
{
    uint32_t id = object ? graph_find(graph, object) : ROOT;

    if (!id || vertex_at(graph, id)->owner)
        return ROOT;
    vertex_at(graph, id)->owner = owner;
    vertex_at(graph, id)->flags |= VERTEX_IS_PART;
    return id;
}

bool graph_has_time(struct graph *graph)
{
    if (graph->deadline && ++graph->ticks % TICKS_PER_READING == 0 &&
        clock_now() > graph->deadline) {
        graph->deadline = 0;
        graph->is_cut_short = true;
    }
    return graph->deadline;
}

struct live_block *graph_block_at(const struct graph *graph, uint64_t address)
{
    struct live_block *blocks = graph->blocks.items;
    size_t low = 0, high = graph->blocks.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (address < blocks[middle].address)
            high = middle;
        else if (address - blocks[middle].address >= blocks[middle].size)
            low = middle + 1;
        else
            return &blocks[middle];
    }
    return NULL;
}

uint32_t graph_vertex_of_block(struct graph *graph, struct live_block *block)
{
    if (block && !block->vertex)
        block->vertex =
            graph_add(graph, (struct vertex){(const char *)block, .kind = VERTEX_BLOCK});
    return block ? block->vertex : ROOT;
}

bool neighbours_make(struct neighbours *neighbours, const struct graph *graph, bool backwards)
{
    uint32_t *starts;

    if (!vector_reserve(&neighbours->starts, graph->vertices.count + 1) ||
        !vector_reserve(&neighbours->others, graph->edges.count + 1))
        return false;
    starts = neighbours->starts.items;
    vector_each (edge, &graph->edges)
        starts[backwards ? edge->to : edge->from]++;
    for (size_t id = 0; id < graph->vertices.count; id++)
        starts[id + 1] += starts[id];
    for (size_t i = graph->edges.count; i--;) {
        struct edge edge = graph->edges.items[i];

        neighbours->others.items[--starts[backwards ? edge.to : edge.from]] =
            backwards ? edge.from : edge.to;
    }
    return true;
}

void neighbours_free(struct neighbours *neighbours)
{
    vector_free(&neighbours->starts);
    vector_free(&neighbours->others);
}

/* Sets the marks of those that do. */
static bool find_what_leads_to_blocks(const struct graph *graph, uint32_t *marks)
{
    struct neighbours referrers = {0};
    VECTOR(uint32_t) queue = {0};
    bool has_room = neighbours_make(&referrers, graph, true) &&
                    vector_reserve(&queue, graph->vertices.count + 1);

    for (size_t i = 0; has_room && i < graph->blocks.count; i++) {
        if (graph->blocks.items[i].vertex)
            marks[queue.items[queue.count++] = graph->blocks.items[i].vertex] = true;
    }
    for (size_t i = 0; i < queue.count; i++) {
        neighbours_each(referrer, &referrers, queue.items[i])
        {
            if (!marks[*referrer])
                marks[queue.items[queue.count++] = *referrer] = true;
        }
    }
    neighbours_free(&referrers);
    vector_free(&queue);
    return has_room;
}

bool graph_prune(struct graph *graph)
{
    VECTOR(uint32_t) numbers = {0};
    size_t count = UNSEEN + 1, edges = 0;
    bool has_room;

    vector_free(&graph->index);
    has_room = vector_reserve(&numbers, graph->vertices.count + count) &&
               find_what_leads_to_blocks(graph, numbers.items);
    if (has_room) {
        numbers.items[ROOT] = ROOT;
        numbers.items[UNSEEN] = UNSEEN;
        for (size_t id = count; id < graph->vertices.count; id++) {
            if (numbers.items[id])
                *vertex_at(graph, numbers.items[id] = (uint32_t)count++) =
                    graph->vertices.items[id];
        }
        vector_each (edge, &graph->edges) {
            if (numbers.items[edge->to])
                graph->edges.items[edges++] =
                    (struct edge){numbers.items[edge->from], numbers.items[edge->to]};
        }
        graph->vertices.count = count;
        graph->edges.count = edges;
        vector_each (vertex, &graph->vertices)
            vertex->owner = numbers.items[vertex->owner];
        vector_each (block, &graph->blocks)
            block->vertex = numbers.items[block->vertex];
    }
    vector_free(&numbers);
    return has_room;
}

void graph_free(struct graph *graph)
{
    vector_free(&graph->vertices);
    vector_free(&graph->edges);
    vector_free(&graph->roots);
    vector_free(&graph->blocks);
    vector_free(&graph->index);
}
