/* The few sites that held most of something. */
#ifndef TRACKER_LEDGER_BOOKS_HEAVY_SITES_H
#define TRACKER_LEDGER_BOOKS_HEAVY_SITES_H

#include <stdint.h>

enum {
    MOST_HEAVY_SITES = 12
};

struct heavy_site {
    uint32_t stack, owner;
    uint64_t bytes;
};

struct heavy_sites {
    struct heavy_site items[MOST_HEAVY_SITES]; /* largest first */
    uint64_t count;
};

static inline void heavy_sites_offer(struct heavy_sites *sites, struct heavy_site site)
{
    uint64_t place = sites->count;

    if (!site.bytes)
        return;
    sites->count += sites->count < MOST_HEAVY_SITES;
    for (; place && sites->items[place - 1].bytes < site.bytes; place--) {
        if (place < MOST_HEAVY_SITES)
            sites->items[place] = sites->items[place - 1];
    }
    if (place < MOST_HEAVY_SITES)
        sites->items[place] = site;
}

#endif
