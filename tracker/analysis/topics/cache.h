/* What lies between the tensors in a framework's cache: idle segments, and free pieces.
 *
 * EVENT_PLACE says whom a part of the cache serves. Its `handle` is a stream, its `parent` the
 * capture's id or 0, and its `scope` has the bits of enum place_bits. It follows the first tensor
 * of a new segment, with that tensor's address and size, and it comes with address 0 before an
 * EVENT_GAVE_UP, for that request. */
#ifndef TRACKER_ANALYSIS_TOPICS_CACHE_H
#define TRACKER_ANALYSIS_TOPICS_CACHE_H

#include "tracker/base/memory.h"
#include "tracker/events/event.h"

struct ledger;
struct printer;
struct report;
struct report_device;

enum place_bits {
    PLACE_KNOWN = 1 << 0,    /* the stream is */
    PLACE_CAPTURED = 1 << 1, /* into a graph, which has a pool of its own */
    PLACE_SMALL = 1 << 2,    /* small requests and large ones never share a segment */
};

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

/* In a failure's view, `now` is as of the failure. */
struct cache_view {
    struct idle_sites at_peak, now;
    bool peak_is_unknown;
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

void cache_place(struct ledger *ledger, const struct event *event);
void cache_note_failure(struct ledger *ledger, uint8_t device);
bool cache_copy_failure(struct report_device *view, const struct ledger *ledger, uint8_t device);
/* Says nothing unless what was idle would have covered the request. */
void cache_write_failure(struct printer *printer, const struct report *report,
                         const struct report_device *view, uint64_t request);

/* cache_idle.c. It replaces the rows, and is false when there is no memory. */
bool cache_find_idle(struct idle_sites *idle, const struct ledger *ledger, uint8_t device);
/* cache_pieces.c, for a request that the framework has just given up on. */
struct pieces cache_find_pieces(const struct ledger *ledger, uint8_t device, uint64_t request);

#endif
