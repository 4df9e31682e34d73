#include "tracker/analysis/views/role_sites.h"

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/training/role_sites.h"

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    return role_sites_at_peak(&row->role_sites.sites, ledger, device, id);
}

static void free_view(struct report_device *row)
{
    vector_free(&row->role_sites.sites.rows);
}

const struct view_builder role_sites_builder = {copy, free_view};
