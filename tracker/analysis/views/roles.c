#include "tracker/analysis/views/roles.h"

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/training/roles.h"

const char *const role_names[ROLES] = {
    [ROLE_UNKNOWN] = "unknown",         [ROLE_WEIGHTS] = "weights",
    [ROLE_GRADIENTS] = "gradients",     [ROLE_OPTIMIZER] = "optimizer",
    [ROLE_ACTIVATIONS] = "activations", [ROLE_TEMPORARIES] = "temporaries",
    [ROLE_KV_CACHE] = "kv_cache",
};

const char *role_in_words(enum role role)
{
    return role == ROLE_UNKNOWN ? "other tensors" : role_names[role];
}

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    row->roles.recomputes = ledger->phases.recomputes;
    row->roles.gone = device->budget.fates & ((1U << ROLES) - 1) & ~(1U << ROLE_UNKNOWN);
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

static uint64_t most_seen(const struct report_device *device, enum role role, uint64_t most)
{
    uint64_t now = roles_at(device, NOW).bytes[role];
    uint64_t at_peak = roles_at(device, AT_ALLOCATED_PEAK).bytes[role];

    most = now > most ? now : most;
    return at_peak > most ? at_peak : most;
}

/* The budget counts a graph's temporaries with its pool. */
uint64_t roles_peak(const struct report_device *device, enum role role)
{
    const struct budget_row *rows = device->budget.rows;

    if (!device_has_budget(device))
        return UNKNOWN;
    if (role == ROLE_WEIGHTS)
        return most_seen(device, role, rows[BUDGET_WEIGHTS].bytes);
    if (role == ROLE_KV_CACHE)
        return most_seen(device, role, rows[BUDGET_KV_CACHE].bytes);
    return role == ROLE_TEMPORARIES && !rows[BUDGET_GRAPHS].bytes
               ? most_seen(device, role, rows[BUDGET_TEMPORARIES].bytes)
               : UNKNOWN;
}

bool roles_was_held(const struct report_device *device, enum role role)
{
    uint64_t peak = roles_peak(device, role);

    return peak == UNKNOWN ? device->roles.gone >> role & 1 || most_seen(device, role, 0) : peak;
}
