/* Works out what each change to the job would take off the peak of a framework's cache. */
#ifndef TRACKER_ANALYSIS_CURES_H
#define TRACKER_ANALYSIS_CURES_H

#include "tracker/ledger/books/cache.h"

/* Each cure belongs to one reason. Summaries store the numbers. */
enum cure {
    CURE_UNKNOWN = 0,
    CURE_EXPAND = 1,
    CURE_RELEASE = 2,
    CURE_ONE_STREAM = 3,
    CURE_ONE_STREAM_AND_EXPAND = 4,
    CURE_SHARE_POOL = 5,
    CURE_REORDER = 6,
    CURES = 7
};

struct estimate {
    enum cure cure;
    uint64_t saves; /* with no cure: the bytes that are not accounted for */
    bool may_save_less;
    uint64_t graphs;
    const struct cache_pool *worst; /* the pool most at fault; it is set if anything is saved */
};

/* For what lies idle within the streams' pools, between them, and between the graphs'. */
struct estimate cure_sizes(const struct cache_books *books);
struct estimate cure_streams(const struct cache_books *books);
struct estimate cure_graphs(const struct cache_books *books);

#endif
