#include "tracker/analysis/views/pinned.h"

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/totals/accounts.h"

struct pinned_view pinned_share(const struct ledger *ledger, uint8_t device)
{
    struct pinned_view share = {0};

    for (size_t id = 1; id < ledger->accounts.count; id++) {
        const struct account *account = &ledger->accounts.items[id];

        if (account->key.device != DEVICE_PINNED || account->key.pinned_for != device)
            continue;
        share.is_known = true;
        share.current += account->now.bytes[RESERVED];
        share.at_peak += account_holding(ledger, account, AT_RESERVED_PEAK).bytes[RESERVED];
    }
    return share;
}

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    (void)device;
    row->pinned = pinned_share(ledger, id);
    return true;
}

const struct view_builder pinned_builder = {.copy = copy};
