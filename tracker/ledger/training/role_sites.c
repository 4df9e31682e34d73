#include "tracker/ledger/training/role_sites.h"

#include "tracker/ledger/training/roles.h"

struct summing {
    struct role_sites *sites;
    const struct ledger *ledger;
    struct table numbers;     /* by holder, account and role */
    holder_finder *holder_of; /* may be NULL */
    bool has_role, failed;
};

static void add(struct summing *summing, uint32_t id, enum role role, uint64_t size,
                uint32_t holder)
{
    const struct account *account = &summing->ledger->accounts.items[id];
    struct role_site site = {size, account->key.stack,
                             summing->ledger->owners.items[account->owner].name, (uint8_t)role,
                             holder};
    uint64_t key = (uint64_t)holder << 32 | id;
    uint32_t number = table_get(&summing->numbers, key, role);

    summing->has_role |= role != ROLE_UNKNOWN;
    if (number)
        summing->sites->rows.items[number - 1].bytes += size;
    else
        summing->failed |=
            !vector_push(&summing->sites->rows, site) ||
            !table_put(&summing->numbers, key, role, (uint32_t)summing->sites->rows.count);
}

static bool add_live_and_end(struct summing *summing, uint8_t device, uint64_t awake_before)
{
    const struct ledger *ledger = summing->ledger;

    vector_each (block, &ledger->blocks) {
        if (block_is_tensor(block) && block->device == device &&
            pauses_awake_since(ledger, block) < awake_before)
            add(summing, block->account, roles_of_live(ledger, block), block->size,
                summing->holder_of ? summing->holder_of(ledger, block) : 0);
    }
    table_free(&summing->numbers);
    if ((!summing->has_role && !summing->holder_of) || summing->failed)
        vector_free(&summing->sites->rows);
    return !summing->failed;
}

bool role_sites_now(struct role_sites *sites, const struct ledger *ledger, uint8_t id)
{
    sites->rows.count = 0;
    return add_live_and_end(&(struct summing){.sites = sites, .ledger = ledger}, id, UINT64_MAX);
}

bool role_sites_by_holder(struct role_sites *sites, const struct ledger *ledger, uint8_t id,
                          uint64_t born_before, holder_finder *holder_of)
{
    return add_live_and_end(
        &(struct summing){.sites = sites, .ledger = ledger, .holder_of = holder_of}, id,
        born_before);
}

bool role_sites_at_peak(struct role_sites *sites, const struct ledger *ledger,
                        const struct device *device, uint8_t id)
{
    struct summing summing = {.sites = sites, .ledger = ledger};

    sites->rows.count = 0;
    vector_each (tensor, &device->gone_since_peak)
        add(&summing, tensor->account, roles_of_gone(ledger, tensor->role, tensor->account),
            tensor->size, 0);
    return add_live_and_end(&summing, id, device->peak_position);
}
