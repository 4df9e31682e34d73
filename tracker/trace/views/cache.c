/* The idle segments, in a summary. */
#include "tracker/trace/views/storage.h"

static void wire_site(struct section *section, struct idle_site *site)
{
    WIRE(section, 1, site->stack);
    WIRE(section, 2, site->owner);
    WIRE(section, 3, site->bytes);
    WIRE(section, 4, site->segments);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct cache_view *view = &device->cache;

    WIRE_UP_TO(section, 1, view->peak_is_unknown, 1);
    WIRE_VECTOR(section, 2, &view->at_peak.rows, UINT32_MAX, wire_site)
    WIRE_VECTOR(section, 3, &view->now.rows, UINT32_MAX, wire_site)
}

/* The others are accounts' stacks too, which a summary keeps for as long as it has room. */
static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    const struct cache_view *view = &device->cache;

    if (view->at_peak.rows.count)
        visit(argument, view->at_peak.rows.items[0].stack);
    if (view->now.rows.count)
        visit(argument, view->now.rows.items[0].stack);
}

/* The rows are largest first. */
static void merge_idle_sites(struct idle_sites *idle, size_t kept)
{
    for (; idle->rows.count > kept + 1; idle->rows.count--) {
        struct idle_site *last = &idle->rows.items[idle->rows.count - 1];

        last[-1] = (struct idle_site){.bytes = last[-1].bytes + last->bytes,
                                      .segments = last[-1].segments + last->segments};
    }
}

static void shrink(struct report_device *device, size_t kept)
{
    merge_idle_sites(&device->cache.at_peak, kept);
    merge_idle_sites(&device->cache.now, kept);
}

const struct view_storage cache_storage = {wire_view, visit_stacks, shrink};
