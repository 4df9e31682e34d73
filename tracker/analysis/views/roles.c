#include "tracker/analysis/views/roles.h"

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/training/roles.h"

const char *const role_names[ROLES] = {
    [ROLE_UNKNOWN] = "unknown",         [ROLE_WEIGHTS] = "weights",
    [ROLE_GRADIENTS] = "gradients",     [ROLE_OPTIMIZER] = "optimizer",
    [ROLE_ACTIVATIONS] = "activations", [ROLE_TEMPORARIES] = "temporaries",
    [ROLE_KV_CACHE] = "kv_cache",
};

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    row->roles.recomputes = ledger->phases.recomputes;
    row->roles.now = roles_sum_live(ledger, id, UINT64_MAX);
    row->roles.at_peak = roles_sum_at_peak(ledger, device, id);
    return true;
}

const struct view_builder roles_builder = {.copy = copy};

struct role_sums roles_at(const struct report_device *device, unsigned moment)
{
    struct role_sums sums = moment == NOW ? device->roles.now : device->roles.at_peak;
    uint64_t left = 0;

    vector_each (account, &device->accounts) {
        if (account->key.class == ACCOUNT_TENSORS || account->key.class == ACCOUNT_INNER_TENSORS)
            left += account->at[moment].bytes[ALLOCATED];
    }
    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++) {
        sums.bytes[role] = sums.bytes[role] < left ? sums.bytes[role] : left;
        left -= sums.bytes[role];
    }
    sums.bytes[ROLE_UNKNOWN] = left;
    return sums;
}
