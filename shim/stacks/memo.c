/* The memo's one writer at a time. Whatever an edge leads to is written before the edge. */
#include "shim/stacks/memo.h"

#include <pthread.h>

#include "shim/core/fork.h"
#include "shim/loader/objects/unloads.h"

enum {
    FEWEST_EDGES = 1 << 10,
    EDGE_GROWTH = 4,
    MOST_SIBLINGS = 3,
    EDGES_PER_STACK = 2,
    SLOTS_PER_EDGE = 2
};

#define WRITE(place, value) atomic_store_explicit(&(place), value, memory_order_release)

struct memo memo;

static _Atomic uintptr_t writer;
static uint32_t words_used, edges_used;

static bool edges_are_full(void)
{
    return (edges_used + EDGES_PER_STACK) * SLOTS_PER_EDGE > memo.edge_mask;
}

/* The table of edges grows here too: it stays dense, and walking each stack once more is cheap. */
static void empty(uint32_t era)
{
    uint64_t version = (memo.version | UINT32_MAX) + 1;
    uint32_t size = memo.edge_mask + 1;

    memo.version = version;
    for (uint32_t at = 0; at < size; at++)
        WRITE(memo.edges[at].from, 0);
    if (size < FEWEST_EDGES)
        size = FEWEST_EDGES;
    else if (size < MEMO_EDGES && edges_are_full())
        size *= EDGE_GROWTH;
    memo.edge_mask = size - 1;
    words_used = 1; /* 0 means no run */
    edges_used = 0;
    memo.version = version | era;
}

static void add_edge(struct memo_key key, uint32_t to)
{
    uint32_t at = memo_home(key);
    struct memo_edge *edge;

    do
        edge = &memo.edges[at++ & memo.edge_mask];
    while (edge->from);
    WRITE(edge->to, to);
    WRITE(edge->words[0], key.words[0]);
    WRITE(edge->words[1], key.words[1]);
    WRITE(edge->from, key.from);
    edges_used++;
}

/* Returns where it starts. */
static uint32_t add_run(const struct trail *trail, size_t first)
{
    uint32_t start = words_used;

    for (size_t i = first; i <= trail->count; i++, words_used++) {
        WRITE(memo.words[words_used], i < trail->count ? trail->checks[i] : MEMO_END);
        WRITE(memo.siblings[words_used], 0);
    }
    return start;
}

/* Where the trail goes on after its check `index`, which is for the slot of the check at `at`. */
static uint32_t pass(uint32_t at, const struct trail *trail, size_t index)
{
    struct memo_key key = {0, {check_value(trail->checks[index])}};
    uint32_t next;

    for (size_t tried = 1; memo.words[at] != trail->checks[index]; tried++) {
        if (tried == MOST_SIBLINGS) {
            key.from = at;
            if (!(next = memo_follow(key)))
                add_edge(key, next = add_run(trail, index + 1));
            return next;
        }
        if (!memo.siblings[at])
            WRITE(memo.siblings[at], add_run(trail, index));
        at = memo.siblings[at];
    }
    return at + 1;
}

/* Returns the place of its end, or 0 if the same values once led a walk elsewhere. */
static uint32_t add_trail(struct memo_key root, const struct trail *trail)
{
    uint32_t at = memo_follow(root);

    if (!at)
        add_edge(root, at = add_run(trail, 0));
    for (size_t i = 0; i < trail->count; i++) {
        if (check_slot(memo.words[at]) != check_slot(trail->checks[i]))
            return 0;
        at = pass(at, trail, i);
    }
    return check_slot(memo.words[at]) == MEMO_END_SLOT ? at : 0;
}

static void add_stack(const struct memo_query *query, const struct trail *trail, uint32_t id)
{
    uint32_t end;

    if ((uint32_t)memo.version != query->era || edges_are_full() ||
        words_used + trail->count >= MEMO_WORDS)
        empty(query->era);
    if (!(end = add_trail(memo_root(query), trail)))
        return;
    if (!memo_has_python(query))
        WRITE(memo.words[end], MEMO_END | (uint64_t)id << CHECK_SLOT_BITS);
    else if (!memo_follow(memo_leaf(query, end)))
        add_edge(memo_leaf(query, end), id);
}

void memo_remember(const struct memo_query *query, const struct trail *trail, uint32_t id)
{
    uintptr_t nobody = 0;

    if (!id || !trail->is_whole || trail->count >= MEMO_WORDS - 1 || query->era != loader_era() ||
        !atomic_compare_exchange_strong(&writer, &nobody, (uintptr_t)pthread_self()))
        return;
    add_stack(query, trail, id);
    WRITE(writer, 0);
}

/* If the writer is this thread, a signal handler has forked, and the writer will go on. */
void memo_after_fork(void)
{
    if (writer && writer != (uintptr_t)pthread_self()) {
        empty(loader_era());
        writer = 0;
    }
}
AFTER_FORK(memo_after_fork);
