/* A framework's cache: its pools, and the idle segments and free pieces between its tensors. */
#ifndef TRACKER_LEDGER_BOOKS_CACHE_H
#define TRACKER_LEDGER_BOOKS_CACHE_H

#include <stdint.h>

#include "tracker/base/memory.h"

struct cache_place {
    uint64_t stream;
    uint64_t segment; /* its block's `born` plus one, since ids are used again */
    uint32_t bits, capture;
};

/* The segments with no live tensor in them that one site created. */
struct idle_site {
    uint32_t stack, owner;
    uint64_t bytes, segments;
    uint16_t pool; /* the number of one that they are in; only the books keep this */
};

struct idle_sites {
    VECTOR(struct idle_site) rows;
};

/* The segments that serve one stream, or that were made in one capture. */
struct cache_pool {
    uint64_t stream;
    uint32_t capture;
    bool is_graph, is_expandable;
    bool shares; /* while it was the newest graph's, a tensor went into an older graph's */
    uint64_t reserved, live, most_live;
    uint64_t largest_segment;
    uint64_t passed_over;      /* of reserved: taken although an idle segment here was as large */
    uint64_t high_at_last_use; /* the cache's `largest`, at the birth of its last tensor */
    uint32_t stack;            /* that made its largest segment */

    /* As of the cache's largest. */
    struct {
        uint64_t reserved, passed_over;
        uint64_t idle, largest_idle;
    } then;
};

struct cache_pools {
    VECTOR(struct cache_pool) all;
    VECTOR(uint16_t) numbers; /* by the id of a segment or a tensor: an index plus one, or 0 */
    uint64_t live[2], most_live[2]; /* in the streams' pools together, and in the graphs' */
    uint32_t unplaced;              /* the last tensor, if its segment has no pool yet */
    uint16_t newest_graph;
};

/* Of a segment or a tensor, by its id; NULL if it has none. */
static inline struct cache_pool *cache_pool_of(const struct cache_pools *pools, uint32_t id)
{
    uint16_t number = id < pools->numbers.count ? pools->numbers.items[id] : 0;

    return number ? &pools->all.items[number - 1] : NULL;
}

struct cache_books {
    struct cache_pools pools;
    VECTOR(struct cache_place) places; /* by a segment's id */
    struct cache_place request;
    uint64_t largest, frees_at_largest;
    uint64_t searched; /* blocks, in all searches so far */
    bool was_skipped;  /* the search at the largest */
    struct idle_sites at_largest;
};

/* Why a free piece was out of a request's reach. Summaries store the numbers. */
enum stranding {
    STRANDED_UNKNOWN = 0,
    STRANDED_BY_STREAM = 1,
    STRANDED_IN_GRAPH = 2,
    STRANDED_BY_CAPTURE = 3,
    STRANDED_BY_POOL = 4,
    STRANDED_PENDING = 5,
    STRANDINGS = 6
};

struct pieces {
    uint64_t largest;  /* or UNKNOWN */
    uint64_t stranded; /* the largest that fitted the request, or 0 */
    uint32_t stranded_stack;
    enum stranding reason;
    bool is_expandable;
};

#endif
