/* Works out what each change to the job would take off the peak of a framework's cache. */
#ifndef TRACKER_ANALYSIS_FINDINGS_IDLE_CACHE_CURES_H
#define TRACKER_ANALYSIS_FINDINGS_IDLE_CACHE_CURES_H

#include "tracker/analysis/findings/idle_cache/idle_cache.h"
#include "tracker/ledger/books/cache.h"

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
