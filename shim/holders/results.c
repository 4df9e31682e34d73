#include "shim/holders/results.h"

#include "shim/core/session.h"
#include "shim/holders/names.h"
#include "shim/holders/rows.h"
#include "tracker/base/sort.h"
#include "tracker/ledger/books/training.h"

enum {
    LEAST_PINNED = 1024, /* bytes: an allocator may round a smaller block to twice the request */
    MOST_NAMED = 4096 /* groups: the layers of a model may each have one, which become one holder */
};

/* The blocks of a row on one device. Those that letting go of it would not free are apart. */
struct group {
    uint64_t bytes, blocks, by_via[VIAS];
    const struct live_block *largest;
    uint32_t row, id;
    uint32_t joined; /* the id of the group that it is told with, or its own */
    uint8_t device;
    bool is_shared, is_several;
};

struct results {
    struct graph *graph;
    const struct object_reader *reader;
    struct paths paths;
    struct dominators dominators;
    struct rows rows;
    VECTOR(struct group) groups;
    struct table ids;
    struct buffer text;
};

static void add_block(struct results *results, struct live_block *block)
{
    const struct path *path = &results->paths.of.items[block->vertex];
    uint32_t row = rows_find(&results->rows, &results->paths, &results->dominators, block->vertex);
    bool is_shared = path->round == 1 && !dominates(&results->dominators, row, block->vertex);
    uint32_t tag = block->device << 1 | is_shared, id = table_get(&results->ids, row, tag);
    struct group *group;

    if (!block->role && vertex_at(results->graph, path->parent)->kind == VERTEX_TENSOR &&
        vertex_at(results->graph, results->paths.of.items[path->parent].parent)->kind ==
            VERTEX_NODE &&
        block->is_saved)
        block->role = ROLE_ACTIVATIONS;
    if (!id) {
        id = (uint32_t)results->groups.count + 1;
        if (!vector_push(&results->groups, (struct group){.largest = block,
                                                          .row = row,
                                                          .id = id,
                                                          .joined = id,
                                                          .device = block->device,
                                                          .is_shared = is_shared}))
            return;
        (void)table_put(&results->ids, row, tag, id);
    }
    group = &results->groups.items[id - 1];
    group->bytes += block->size;
    group->blocks++;
    group->by_via[path->via] += block->size;
    group->largest = block->size > group->largest->size ? block : group->largest;
    block->group = id;
}

/* Makes every index a star. */
static void mask_indices(struct buffer *text)
{
    size_t kept = 0;

    for (size_t at = 0; at < text->length; at++) {
        size_t digits = text->data[at] == '[' ? strspn(text->data + at + 1, "0123456789") : 0;

        text->data[kept++] = text->data[at];
        if (digits)
            text->data[kept++] = '*';
        at += digits;
    }
    buffer_truncate(text, kept);
}

/* Where a path would end, if that vertex held anything by itself. */
static uint32_t holder_of(const struct results *results, uint32_t id)
{
    const struct branch *of = results->rows.of.items;
    const struct path *paths = results->paths.of.items;

    id = !of[of[id].row].is_open ? of[id].row : paths[id].is_part ? paths[id].up : id;
    while (!of[id].is_open && paths[id].up != ROOT &&
           !graph_is_outputs(results->graph, paths[id].up) &&
           (!of[paths[id].up].is_open ||
            vertex_at(results->graph, paths[id].up)->kind == VERTEX_SEQUENCE))
        id = paths[id].up;
    return id;
}

static void write_other_holder(struct results *results, const struct group *group)
{
    const struct branch *row = &results->rows.of.items[group->row];
    struct edge edge = group->is_shared ? row->way_in : (struct edge){row->alias, group->row};
    uint32_t other = edge.from > UNSEEN ? holder_of(results, edge.from) : ROOT;
    size_t length = results->text.length;

    if (graph_is_outputs(results->graph, edge.from))
        other = edge.from;
    if (graph_is_outputs(results->graph, other) ||
        (results->rows.of.items[other].is_open &&
         vertex_at(results->graph, other)->kind != VERTEX_SEQUENCE))
        names_write_edge(&results->text, results->graph, &results->paths, edge);
    else
        names_write_path(&results->text, results->graph, &results->paths, other);
    if (results->text.length == length && (group->is_shared || edge.from == UNSEEN))
        buffer_add_text(&results->text, "native code");
}

/* As a checkpoint is, once it has been used. Another dictionary may have taken its entries. */
static bool is_idle_record(const struct results *results, const struct group *group,
                           uint32_t tensor)
{
    const struct graph *graph = results->graph;

    return vertex_at(graph, group->row)->kind == VERTEX_DICT &&
           (!group->is_shared ||
            vertex_at(graph, results->rows.of.items[group->row].way_in.from)->kind ==
                VERTEX_DICT) &&
           !results->reader->was_changed(vertex_at(graph, tensor));
}

static int largest_first(const void *first, const void *second)
{
    const struct group *a = first, *b = second;

    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : ORDER(a->id, b->id);
}

static void join(struct group *group, struct group *other)
{
    group->bytes += other->bytes;
    group->blocks += other->blocks;
    for (enum via via = 0; via < VIAS; via++)
        group->by_via[via] += other->by_via[via];
    group->largest = other->largest->size > group->largest->size ? other->largest : group->largest;
    group->is_several = true;
    other->joined = group->id;
    other->bytes = 0;
}

/* Such as one attribute of every layer, or one variable in every thread. */
static void join_namesakes(struct results *results)
{
    table_free(&results->ids);
    vector_sort(&results->groups, largest_first);
    for (uint32_t i = 0; i < results->groups.count && i < MOST_NAMED; i++) {
        struct group *group = &results->groups.items[i];
        const char *function = names_function(results->graph, &results->paths, group->row);
        uint64_t hash;

        if (clock_now() > results->graph->deadline)
            break;
        buffer_truncate(&results->text, 0);
        buffer_format(&results->text, "%s\n", function ? function : "");
        names_write_path(&results->text, results->graph, &results->paths, group->row);
        write_other_holder(results, group);
        mask_indices(&results->text);
        hash = hash_bytes(0, results->text.data, results->text.length);
        if (table_get(&results->ids, hash, group->device))
            join(&results->groups.items[table_get(&results->ids, hash, group->device) - 1], group);
        else
            (void)table_put(&results->ids, hash, group->device, i + 1);
    }
    vector_sort(&results->groups, largest_first);
}

static uint32_t take_name(struct results *results, bool is_masked)
{
    uint32_t name;

    if (is_masked)
        mask_indices(&results->text);
    name = results->text.length ? catalog_add_name(&session.catalog, results->text.data) : 0;
    buffer_truncate(&results->text, 0);
    return name;
}

static void publish_holder(struct results *results, const struct group *group)
{
    const struct graph *graph = results->graph;
    uint32_t tensor = results->paths.of.items[group->largest->vertex].parent;
    struct event event = {.type = EVENT_HOLDER,
                          .device = group->device,
                          .function = catalog_add_name(
                              &session.catalog, names_function(graph, &results->paths, group->row)),
                          .flags = is_idle_record(results, group, tensor) ? FLAG_IDLE_RECORD : 0};
    uint64_t shown;

    for (enum via via = 0; via < VIAS; via++)
        event.via = group->by_via[via] > group->by_via[event.via] ? via : event.via;
    /* An allocator may leave a block a little longer than was asked. */
    if (group->bytes / group->blocks >= group->largest->size - group->largest->size / 8)
        event.flags |= FLAG_ALIKE;
    buffer_truncate(&results->text, 0);
    names_write_path(&results->text, graph, &results->paths, group->row);
    event.path = take_name(results, group->is_several);
    if (event.via != VIA_CYCLE)
        write_other_holder(results, group);
    event.shared_with = take_name(results, group->is_several);
    /* As when a closure and its maker each have the variable. */
    if (event.shared_with == event.path && !group->is_shared)
        event.shared_with = 0;
    if (group->row != ROOT)
        names_write_path(&results->text, graph, &results->paths, tensor);
    event.largest_path = take_name(results, false);
    shown = results->reader->write_shape(&results->text, vertex_at(graph, tensor));
    if (shown && shown < group->largest->size / 2 && group->largest->size > LEAST_PINNED)
        event.flags |= FLAG_VIEW;
    event.shape = take_name(results, false);
    session_publish(&event);
}

static void publish_block(const struct live_block *block, bool knows_graphs)
{
    session_publish(
        &(struct event){.type = EVENT_HELD,
                        .device = block->device,
                        .space = block->space,
                        .address = block->address,
                        .shown_role = block->role,
                        .flags = knows_graphs && !block->is_saved ? FLAG_NOT_SAVED : 0});
}

void results_publish_roles(const struct graph *graph)
{
    vector_each (block, &graph->blocks) {
        if (block->role && !block->group)
            publish_block(block, false);
    }
}

static void publish_groups(struct results *results)
{
    struct graph *graph = results->graph;
    VECTOR(uint32_t) told_with = {0};
    unsigned counts[MAX_DEVICES] = {0};
    bool has_others = false;

    if (!vector_reserve(&told_with, results->groups.count + 1))
        return;
    vector_each (group, &results->groups)
        told_with.items[group->id] = group->joined;
    vector_each (block, &graph->blocks)
        block->group = told_with.items[block->group];
    results_publish_roles(graph);
    vector_each (group, &results->groups) {
        if (!group->bytes || counts[group->device]++ >= MOST_HOLDERS)
            continue;
        publish_holder(results, group);
        vector_each (block, &graph->blocks) {
            if (block->group == group->id) {
                publish_block(block, graph->has_graphs);
                block->group = 0;
            }
        }
    }
    vector_each (block, &graph->blocks) {
        if (block->group && !has_others)
            session_publish(&(struct event){.type = EVENT_HOLDER,
                                            .via = VIA_OBJECT,
                                            .path = catalog_add_name(&session.catalog, "(others)"),
                                            .flags = FLAG_REST});
        has_others |= block->group;
        if (block->group)
            publish_block(block, graph->has_graphs);
    }
    vector_free(&told_with);
}

void results_publish_holders(struct graph *graph, const struct object_reader *reader)
{
    struct results results = {.graph = graph, .reader = reader};

    if (graph_prune(graph) && paths_find(&results.paths, graph) &&
        dominators_find(&results.dominators, graph) &&
        rows_choose(&results.rows, graph, &results.paths, &results.dominators)) {
        vector_each (block, &graph->blocks) {
            if (block->vertex && results.paths.of.items[block->vertex].round)
                add_block(&results, block);
        }
        join_namesakes(&results);
        publish_groups(&results);
    } else {
        graph->is_cut_short = true;
    }
    paths_free(&results.paths);
    vector_free(&results.dominators.of);
    vector_free(&results.rows.of);
    vector_free(&results.groups);
    table_free(&results.ids);
    buffer_free(&results.text);
}
