#include "tracker/analysis/views/holders.h"

#include "tracker/analysis/views/builder.h"

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    (void)ledger, (void)id;
    return holders_copy(&row->holders.found, &device->holders);
}

static void free_view(struct report_device *row)
{
    vector_free(&row->holders.found.rows);
}

const struct view_builder holders_builder = {copy, free_view};
