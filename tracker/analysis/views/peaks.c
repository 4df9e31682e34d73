/* The earlier peaks that stand out. */
#include "tracker/ledger/totals/peaks.h"
#include "tracker/analysis/views/builder.h"

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    (void)id;
    row->peaks = peaks_chosen(ledger, device);
    return true;
}

const struct view_builder peaks_builder = {.copy = copy};
