/* A server's budget, in a summary. */
#include "tracker/trace/views/heavy_sites.h"

enum {
    FIRST_ROW_TAG = 8
};

static void wire_row(struct section *section, struct budget_row *row)
{
    WIRE(section, 1, row->bytes);
    wire_heavy_sites(section, 2, &row->sites);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct budget_view *view = &device->budget;

    WIRE_UP_TO(section, 1, view->knows_context, 1);
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++)
        WIRE_SECTION(section, FIRST_ROW_TAG + part, &view->rows[part], wire_row);
}

static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++)
        heavy_sites_visit(&device->budget.rows[part].sites, visit, argument);
}

static void shrink(struct report_device *device, size_t kept)
{
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++)
        heavy_sites_shrink(&device->budget.rows[part].sites, kept);
}

const struct view_storage budget_storage = {wire_view, visit_stacks, shrink};
