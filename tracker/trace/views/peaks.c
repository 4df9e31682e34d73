/* The earlier peaks, in a summary. */
#include "tracker/trace/views/heavy_sites.h"

static void wire_roles(struct section *section, struct role_sums *sums)
{
    for (enum role role = 0; role < ROLES; role++)
        WIRE(section, role + 1, sums->bytes[role]);
}

static void wire_peak(struct section *section, struct earlier_peak *peak)
{
    WIRE(section, 1, peak->bytes);
    WIRE(section, 2, peak->time);
    WIRE_UP_TO(section, 3, peak->fell_to, peak->bytes);
    WIRE_SECTION(section, 4, &peak->contents.roles, wire_roles);
    wire_heavy_sites(section, 5, &peak->contents.sites);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct peaks_view *view = &device->peaks;

    WIRE_ARRAY(section, 1, view->items, view->count, MOST_EARLIER_PEAKS, wire_peak)
}

static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    for (size_t i = 0; i < device->peaks.count; i++)
        heavy_sites_visit(&device->peaks.items[i].contents.sites, visit, argument);
}

static void shrink(struct report_device *device, size_t kept)
{
    for (size_t i = 0; i < device->peaks.count; i++)
        heavy_sites_shrink(&device->peaks.items[i].contents.sites, kept);
}

const struct view_storage peaks_storage = {wire_view, visit_stacks, shrink};
