/* The few sites that held most of something, in a summary. */
#ifndef TRACKER_TRACE_VIEWS_HEAVY_SITES_H
#define TRACKER_TRACE_VIEWS_HEAVY_SITES_H

#include "tracker/trace/views/storage.h"

static inline void wire_heavy_site(struct section *section, struct heavy_site *site)
{
    WIRE(section, 1, site->stack);
    WIRE(section, 2, site->owner);
    WIRE(section, 3, site->bytes);
}

static inline void wire_heavy_sites(struct section *section, unsigned tag,
                                    struct heavy_sites *sites)
{
    WIRE_ARRAY(section, tag, sites->items, sites->count, MOST_HEAVY_SITES, wire_heavy_site)
}

static inline void heavy_sites_visit(const struct heavy_sites *sites, stack_visitor *visit,
                                     void *argument)
{
    for (size_t i = 0; i < sites->count; i++)
        visit(argument, sites->items[i].stack);
}

static inline void heavy_sites_shrink(struct heavy_sites *sites, size_t kept)
{
    if (sites->count > kept)
        sites->count = kept;
}

#endif
