/* The graph that a search for holders builds. What an object holds is what ROOT no longer leads to
 * without it, which a plain walk can tell. */
#include "shim/holders/graph/dominators.h"
#include "shim/holders/graph/paths.h"
#include "tests/unit/unit.h"

enum {
    MOST_VERTICES = 40,
    LONG_CHAIN = 200000
};

static struct graph graph;
static char objects[LONG_CHAIN + 8];

static uint32_t add(enum vertex_kind kind, int32_t references)
{
    return graph_add(&graph, (struct vertex){&objects[graph.vertices.count], .outside = references,
                                             .kind = kind});
}

static void start(void)
{
    graph_free(&graph);
    graph = (struct graph){.most_vertices = UINT32_MAX, .most_edges = UINT32_MAX};
    graph_add(&graph, (struct vertex){0});
    graph_add(&graph, (struct vertex){0});
}

static uint32_t add_variable(uint8_t cost)
{
    uint32_t id = add(VERTEX_VARIABLE, (int32_t)graph.roots.count);

    expect(vector_push(&graph.roots, (struct root){.cost = cost}));
    graph_link(&graph, ROOT, id);
    return id;
}

/* Returns the new vertex, which has that one reference and `more`. */
static uint32_t refer(uint32_t from, enum vertex_kind kind, int32_t more)
{
    uint32_t id = add(kind, 1 + more);

    graph_link(&graph, from, id);
    return id;
}

static uint64_t reached_without(uint32_t gone)
{
    uint64_t reached = gone != ROOT;

    for (size_t round = 0; round < graph.vertices.count; round++) {
        vector_each (edge, &graph.edges)
            reached |= edge->to == gone ? 0 : (reached >> edge->from & 1) << edge->to;
    }
    return reached;
}

static void compare_with_deleting(void)
{
    uint32_t count = 3 + (uint32_t)random_below(MOST_VERTICES - 3);
    struct dominators dominators = {0};
    uint64_t all;

    start();
    while (graph.vertices.count < count)
        add(VERTEX_INSTANCE, 0);
    for (uint64_t edges = random_below(3 * (uint64_t)count); edges; edges--)
        graph_link(&graph, one_in(8) ? ROOT : (uint32_t)random_below(count),
                   (uint32_t)random_below(count));
    expect(dominators_find(&dominators, &graph));
    all = reached_without(MOST_VERTICES);
    for (uint32_t one = 0; one < count; one++) {
        uint64_t freed = all & ~reached_without(one);

        for (uint32_t other = 0; other < count; other++)
            expect_equal(dominates(&dominators, one, other), freed >> other & 1);
    }
    vector_free(&dominators.of);
}

START_TEST(a_vertex_dominates_what_deleting_it_frees)
{
    for_seeds(500, compare_with_deleting);
}

START_TEST(a_long_chain_that_shares_one_tensor_needs_no_stack)
{
    uint32_t first, last, shared;
    struct dominators dominators = {0};

    start();
    first = last = refer(ROOT, VERTEX_NODE, 0);
    shared = add(VERTEX_TENSOR, 0);
    for (size_t i = 0; i < LONG_CHAIN; i++)
        graph_link(&graph, last = refer(last, VERTEX_NODE, 0), shared);
    expect(dominators_find(&dominators, &graph));
    expect(dominates(&dominators, first, shared) && !dominates(&dominators, last, shared));
    expect_equal(dominators.of.items[first].count, LONG_CHAIN + 2);
    vector_free(&dominators.of);
}

START_TEST(what_no_root_leads_to_is_native_unless_only_its_like_refer_to_it)
{
    uint32_t named, dead, dead_child, held, held_child;
    struct paths paths = {0};

    start();
    named = refer(add_variable(1), VERTEX_TENSOR, 1);
    dead = add(VERTEX_DICT, 1);
    graph_link(&graph, dead, dead);
    graph_link(&graph, dead, named);
    dead_child = refer(dead, VERTEX_TENSOR, 0);
    held = add(VERTEX_DICT, 2);
    graph_link(&graph, held, held);
    held_child = refer(held, VERTEX_TENSOR, 0);
    expect(paths_find(&paths, &graph));
    expect_equal(paths.of.items[named].via, VIA_OBJECT);
    expect_equal(paths.of.items[dead_child].via, VIA_CYCLE);
    expect_equal(paths.of.items[held_child].via, VIA_NATIVE);
    vector_each (edge, &graph.edges)
        expect(edge->from != dead || edge->to != named);
    paths_free(&paths);
}

START_TEST(a_walk_that_was_cut_short_calls_nothing_dead)
{
    struct paths paths = {0};
    uint32_t dead;

    start();
    dead = add(VERTEX_DICT, 1);
    graph_link(&graph, dead, dead);
    graph.most_edges = 1;
    expect(!graph_link(&graph, dead, dead));
    expect(paths_find(&paths, &graph));
    expect_equal(paths.of.items[dead].round, 0);
    paths_free(&paths);
}

START_TEST(an_owner_wins_over_a_shorter_path)
{
    uint32_t model, weight;
    struct paths paths = {0};

    start();
    model = refer(refer(add_variable(9), VERTEX_INSTANCE, 0), VERTEX_MODEL, 0);
    weight = refer(add_variable(1), VERTEX_TENSOR, 1);
    graph_link(&graph, model, weight);
    graph_claim(&graph, weight, model);
    expect(paths_find(&paths, &graph));
    expect_equal(paths.of.items[weight].parent, model);
    vector_each (edge, &graph.edges)
        expect(edge->to != weight || edge->from == model);
    paths_free(&paths);
}

START_TEST(pruning_keeps_only_the_ways_to_blocks)
{
    uint32_t variable, tensor;

    start();
    expect(vector_push(&graph.blocks, (struct live_block){.address = 4096, .size = 512}));
    variable = add_variable(1);
    refer(refer(variable, VERTEX_DICT, 0), VERTEX_INSTANCE, 0);
    tensor = refer(variable, VERTEX_TENSOR, 0);
    expect(!graph_block_at(&graph, 4095) && !graph_block_at(&graph, 4096 + 512));
    graph_link(&graph, tensor, graph_vertex_of_block(&graph, graph_block_at(&graph, 4096 + 511)));
    expect(graph_prune(&graph));
    expect_equal(graph.vertices.count, 5);
    expect_equal(graph.edges.count, 3);
    expect_equal(vertex_at(&graph, graph.blocks.items[0].vertex)->kind, VERTEX_BLOCK);
    graph_free(&graph);
}

SUITE("object_graph", a_vertex_dominates_what_deleting_it_frees,
      a_long_chain_that_shares_one_tensor_needs_no_stack,
      what_no_root_leads_to_is_native_unless_only_its_like_refer_to_it,
      a_walk_that_was_cut_short_calls_nothing_dead, an_owner_wins_over_a_shorter_path,
      pruning_keeps_only_the_ways_to_blocks)
