#include "shim/holders/search.h"

#include <errno.h>

#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/holders/bounds.h"
#include "shim/holders/heap.h"
#include "shim/holders/results.h"
#include "shim/stacks/python.h"
#include "tracker/base/sort.h"

struct attempt {
    struct search search;
    const struct object_reader *reader;
    uint64_t began;
    bool has_graphs;
};

const struct object_reader *search_reader(void)
{
    if (!process_setup.settings.holders || !process_setup.settings.tensors || !session_is_running())
        return NULL;
    registry_each (reader, object_readers) {
        if ((*reader)->is_ready()) {
            python_find();
            return cpython_is_running() ? *reader : NULL;
        }
    }
    return NULL;
}

static int by_address(const void *first, const void *second)
{
    const struct live_block *a = first, *b = second;

    return ORDER(a->address, b->address);
}

static void copy_blocks(struct graph *graph)
{
    struct signal_guard signal_guard;
    const struct ledger *ledger;

    signal_guard_enter(&signal_guard);
    ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    vector_each (block, &ledger->blocks) {
        if (block_is_live_tensor(block))
            graph->is_cut_short |=
                !vector_push(&graph->blocks, (struct live_block){.address = block->address,
                                                                 .size = block->size,
                                                                 .space = block->space,
                                                                 .device = block->device});
    }
    reporter_unlock(&session.reporter);
    signal_guard_leave(&signal_guard);
    vector_sort(&graph->blocks, by_address);
}

/* Python's heap comes first: other threads then have time to end their operations, and to come to
 * rest at the GIL, before a tensor is read. */
static size_t find_holders(struct graph *graph, struct pause *pause, const struct attempt *attempt)
{
    size_t objects;

    graph->most_vertices = MOST_OBJECTS;
    graph->most_edges = MOST_REFERENCES;
    graph->deadline = attempt->began + TIME_FOR_OBJECTS;
    graph_add(graph, (struct vertex){0});
    if (graph_add(graph, (struct vertex){0}) != UNSEEN)
        return 0;
    heap_walk(graph, pause, attempt->reader, attempt->search.error);
    objects = graph->vertices.count;
    graph->most_vertices = MOST_OBJECTS + MOST_IN_GRAPHS;
    graph->most_edges = MOST_REFERENCES + 2 * MOST_IN_GRAPHS;
    graph->deadline = attempt->began + TIME_FOR_TENSORS;
    graph->has_graphs = graph->has_graphs && !attempt->reader->is_in_backward(graph);
    attempt->reader->read_tensors(graph, pause);
    graph->deadline = attempt->began + TIME_FOR_NAMES;
    results_publish_holders(graph, attempt->reader);
    return objects;
}

static bool may_begin(void *argument)
{
    struct attempt *attempt = argument;

    attempt->has_graphs = !attempt->reader->is_in_backward(NULL);
    return attempt->has_graphs || !attempt->search.can_wait;
}

static void run(struct pause *pause, void *argument)
{
    const struct attempt *attempt = argument;
    struct event end = {.type = EVENT_SEARCHED};
    struct graph graph = {.has_graphs = attempt->has_graphs};

    session_publish(&(struct event){.type = EVENT_SEARCH, .reason = attempt->search.reason});
    copy_blocks(&graph);
    if (attempt->search.reason == SEARCH_OF_OPTIMIZERS) {
        heap_read_optimizers(&graph, pause, attempt->reader);
        results_publish_roles(&graph);
    } else if (graph.blocks.count) {
        end.objects = find_holders(&graph, pause, attempt);
    }
    end.flags = (graph.is_cut_short ? FLAG_CUT_SHORT : 0) | (graph.has_graphs ? 0 : FLAG_NO_GRAPHS);
    session_publish(&end);
    graph_free(&graph);
}

bool search_run(struct search search)
{
    struct attempt attempt = {search, search_reader(), clock_now(), false};
    int saved = errno;
    bool was_run;

    if (!attempt.reader || atomic_exchange(&session.is_searching, true))
        return false;
    was_run = pause_heap((struct pause_work){may_begin, run, &attempt});
    session.is_searching = false;
    errno = saved;
    return was_run;
}
