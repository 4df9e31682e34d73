/* What lies between the tensors in a framework's cache: idle segments, and free pieces. */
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
};

struct idle_sites {
    VECTOR(struct idle_site) rows;
};

struct cache_books {
    VECTOR(struct cache_place) places; /* by a segment's id */
    struct cache_place request;
    uint64_t largest, frees_at_largest;
    uint64_t searched; /* blocks, in all searches so far */
    bool was_skipped;  /* the search at the largest */
    struct idle_sites at_largest, at_failure;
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
