#include "tracker/ledger/totals/accounts.h"

#include "tracker/base/inlining.h"
#include "tracker/ledger/totals/devices.h"

enum {
    MOST_ACCOUNTS = 1 << 17,
    WITHOUT_STACK = 1 << 15
};

_Static_assert(KIND_COUNT <= 16, "a kind has four bits of an account's tag");

static uint32_t open_owner(struct ledger *ledger, uint8_t device, uint32_t name)
{
    uint32_t number = table_get(&ledger->owner_numbers, name, device);

    if (number)
        return number;
    if (!vector_push(&ledger->owners, (struct owner){.name = name, .device = device}))
        return 0;
    number = (uint32_t)ledger->owners.count;
    return table_put(&ledger->owner_numbers, name, device, number) ? number : 0;
}

static uint32_t add(struct ledger *ledger, struct account_key key, uint64_t number, uint32_t tag,
                    uint32_t owner_name)
{
    uint32_t id = ledger->accounts.count ? (uint32_t)ledger->accounts.count : 1;
    uint32_t owner = open_owner(ledger, key.device, owner_name);

    if (!owner || !device_open(ledger, key.device) || !vector_reserve(&ledger->accounts, id + 1) ||
        !table_put(&ledger->account_ids, number, tag, id)) {
        ledger->out_of_memory = true;
        return 0;
    }
    ledger->accounts.items[id] = (struct account){.key = key, .owner = owner - 1};
    ledger->accounts.count = id + 1;
    return id;
}

RARE static uint32_t find_or_add(struct ledger *ledger, struct account_key key)
{
    uint64_t number = (uint64_t)key.stack << 32 | key.scope;
    uint32_t tag = key.device | (uint32_t)key.kind << 8 | (uint32_t)key.class << 12 |
                   (uint32_t)key.holder << 16;
    uint32_t id = table_get(&ledger->account_ids, number, tag), owner = 0;

    if (id)
        return id;
    if (key.class == ACCOUNT_POOL_CACHE)
        owner = OWNER_POOL_CACHE;
    else if (ledger->catalog)
        owner = catalog_stack(ledger->catalog, key.stack)->owner;
    if (ledger->accounts.count < MOST_ACCOUNTS)
        return add(ledger, key, number, tag, owner);
    ledger->detail_lost = true;
    key.stack = key.scope = 0;
    id = table_get(&ledger->account_ids, owner, tag | WITHOUT_STACK);
    return id ? id : add(ledger, key, owner, tag | WITHOUT_STACK, owner);
}

uint32_t account_open(struct ledger *ledger, struct account_key key)
{
    uint32_t *recent = &ledger->recent_accounts[key.stack % RECENT_ACCOUNTS];
    const struct account_key *known = *recent ? &ledger->accounts.items[*recent].key : NULL;

    if (!known || known->stack != key.stack || known->scope != key.scope ||
        known->device != key.device || known->kind != key.kind || known->class != key.class ||
        known->holder != key.holder)
        *recent = find_or_add(ledger, key);
    return *recent;
}

void owner_settle(struct ledger *ledger, uint32_t account)
{
    struct owner *owner = &ledger->owners.items[ledger->accounts.items[account].owner];

    if (owner->reserved > owner->peak)
        owner->peak = owner->reserved;
}

void account_settle(struct ledger *ledger, uint32_t id)
{
    owner_settle(ledger, id);
    device_settle(ledger, ledger->devices[ledger->accounts.items[id].key.device]);
}

struct holding account_holding(const struct ledger *ledger, const struct account *account,
                               enum moment moment)
{
    const struct device *device = ledger->devices[account->key.device];

    if (moment == NOW || gauge_is_above_peak(&device->gauges[moment]) ||
        device->moments[moment] > account->clock)
        return account->now;
    return account->at[moment];
}
