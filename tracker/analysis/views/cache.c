#include "tracker/analysis/views/cache.h"

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/cache/idle_segments.h"

static bool copy_sites(struct idle_sites *to, const struct idle_sites *from)
{
    bool complete = true;

    vector_each (site, &from->rows)
        complete &= vector_push(&to->rows, *site);
    return complete;
}

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    row->cache.peak_is_unknown = device->cache.was_skipped;
    return (device->cache.was_skipped ||
            copy_sites(&row->cache.at_peak, &device->cache.at_largest)) &&
           cache_find_idle(&row->cache.now, ledger, id);
}

static void free_view(struct report_device *row)
{
    vector_free(&row->cache.at_peak.rows);
    vector_free(&row->cache.now.rows);
}

const struct view_builder cache_builder = {copy, free_view};

uint64_t idle_sites_total(const struct idle_sites *idle)
{
    uint64_t total = 0;

    vector_each (site, &idle->rows)
        total += site->bytes;
    return total;
}
