/* The sites of each role, in a summary. */
#include "tracker/base/sort.h"
#include "tracker/trace/views/storage.h"

static void wire_site(struct section *section, struct role_site *site)
{
    WIRE(section, 1, site->stack);
    WIRE(section, 2, site->owner);
    WIRE_CHOICE(section, 3, site->role, ROLES - 1);
    WIRE(section, 4, site->bytes);
    WIRE(section, 5, site->holder);
}

static void wire_view(struct section *section, struct report_device *device)
{
    WIRE_VECTOR(section, 1, &device->role_sites.sites.rows, UINT32_MAX, wire_site)
}

static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    vector_each (site, &device->role_sites.sites.rows)
        visit(argument, site->stack);
}

static int largest_first(const void *first, const void *second)
{
    const struct role_site *a = first, *b = second;

    return ORDER(b->bytes, a->bytes);
}

/* The roles' sums are stored apart, so the smallest sites can simply go. */
static void shrink(struct report_device *device, size_t kept)
{
    struct role_sites *sites = &device->role_sites.sites;

    if (sites->rows.count <= kept)
        return;
    vector_sort_first(&sites->rows, kept, largest_first);
    sites->rows.count = kept;
}

const struct view_storage role_sites_storage = {wire_view, visit_stacks, shrink};
