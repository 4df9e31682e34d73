/* The idle segments of a framework's cache. */
#ifndef TRACKER_ANALYSIS_VIEWS_CACHE_H
#define TRACKER_ANALYSIS_VIEWS_CACHE_H

#include "tracker/ledger/books/cache.h"

struct ledger;

/* In a failure's view, `now` is as of the failure. */
struct cache_view {
    struct idle_sites at_peak, now;
    bool peak_is_unknown;
};

uint64_t idle_sites_total(const struct idle_sites *idle);

#endif
