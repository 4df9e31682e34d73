#include "tools/export/html/tally.h"

#include "tools/common/fail.h"
#include "tools/common/known_roles.h"
#include "tools/export/html/sites.h"
#include "tracker/base/sort.h"
#include "tracker/ledger/training/roles.h"

static int highest_peak_first(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;

    return a->peak != b->peak ? ORDER(b->peak, a->peak) : ORDER(a->name, b->name);
}

/* A summary's timeline knows no owners, so several are shown as one. */
static void choose_owners(struct tally *tally)
{
    VECTOR(struct owner) owners = {0};

    vector_each (owner, &tally->device->owners)
        die_unless(!owner->peak || vector_push(&owners, *owner));
    vector_sort(&owners, highest_peak_first);
    vector_each (owner, &owners) {
        if (tally->owner_count < MOST_OWNERS && !(tally->is_summary && owners.count > 1))
            tally->owners[tally->owner_count++] = owner->name;
    }
    vector_free(&owners);
}

static struct route route_of(struct tally *tally, const struct report_account *account)
{
    struct route route = {table_get(&tally->site_of_stack, account->key.stack, account->owner),
                          .class = account->key.class};

    if (!route.site) {
        route.site = (uint32_t)tally->sites.count;
        die_unless(
            table_put(&tally->site_of_stack, account->key.stack, account->owner, route.site) &&
            vector_push(&tally->sites, (struct site){account->key.stack, account->owner, UNNUMBERED,
                                                     .role = NO_ROLE}));
    }
    while (route.owner < tally->owner_count && tally->owners[route.owner] != account->holder)
        route.owner++;
    return route;
}

static void make_routes(struct tally *tally)
{
    for (uint32_t number = 0; number <= SITE_NOT_KEPT; number++)
        die_unless(vector_push(&tally->sites, (struct site){.number = number, .role = NO_ROLE}));
    vector_each (account, &tally->device->accounts)
        die_unless(vector_push(&tally->routes, route_of(tally, account)));
}

/* The report lists a device's accounts in the ledger's order. */
static void route_accounts(struct tally *tally, const struct ledger *ledger)
{
    uint8_t device = tally->device->accounts.items->key.device;

    for (size_t id = 0, next = 0; id < ledger->accounts.count && next < tally->routes.count; id++) {
        bool is_own = id && ledger->accounts.items[id].key.device == device;

        die_unless(
            vector_push(&tally->site_of_account, is_own ? tally->routes.items[next++].site : 0));
    }
}

void tally_start(struct tally *tally, const struct report_device *device,
                 const struct report_device *at_failure, const struct tensor_roles *roles,
                 bool is_summary)
{
    *tally = (struct tally){device, at_failure, roles, is_summary,
                            .has_roles = device_has_roles(device) ||
                                         (at_failure && roles_are_known_at(at_failure, NOW))};
    choose_owners(tally);
    make_routes(tally);
    if (tally->has_roles && roles->at_end)
        route_accounts(tally, roles->at_end);
}

static void add_holding(struct tally *tally, struct split *splits, struct route route,
                        const struct holding *holding)
{
    struct amount *live = &tally->sites.items[route.site].live;

    /* The text report calls a pool's cache an owner; here it is that owner's cached part. */
    split_add(&splits[route.owner],
              route.class == ACCOUNT_POOL_CACHE ? ACCOUNT_BLOCKS : route.class, holding);
    live->bytes += holding->bytes[ALLOCATED];
    live->blocks += holding->bytes[ALLOCATED] ? holding->blocks : 0;
}

static void add_ledger(struct tally *tally, struct split *splits, const struct ledger *ledger)
{
    uint8_t device = tally->device->accounts.items->key.device;

    for (size_t id = 1, next = 0; id < ledger->accounts.count && next < tally->routes.count; id++) {
        if (ledger->accounts.items[id].key.device == device)
            add_holding(tally, splits, tally->routes.items[next++],
                        &ledger->accounts.items[id].now);
    }
}

static void add_failure(struct tally *tally, struct split *splits)
{
    vector_each (account, &tally->at_failure->accounts)
        add_holding(tally, splits, route_of(tally, account), &account->at[NOW]);
}

static void add_highest(struct tally *tally, struct split *split, const uint64_t *bytes)
{
    struct role_sums tensors = roles_at(tally->device, AT_ALLOCATED_PEAK);
    uint64_t in_tensors = 0;

    for (enum role role = 0; role < ROLES; role++)
        in_tensors += tensors.bytes[role];
    *(in_tensors ? &split->tensors : &split->plain) = bytes[ALLOCATED];
    split->segments = bytes[RESERVED] > bytes[ALLOCATED] ? bytes[RESERVED] - bytes[ALLOCATED] : 0;
    tally->sites.items[SITE_NOT_KEPT].live.bytes = bytes[ALLOCATED];
}

/* Moves a tensor from its stack's site to the one for its role. */
static void give_role(struct tally *tally, struct levels *levels, uint32_t id, enum role role,
                      uint64_t size)
{
    struct site *whole = &tally->sites.items[id];
    struct amount *part;

    if (!id || !size || size > whole->live.bytes)
        return;
    if (!whole->with_role[role]) {
        struct site site = {whole->stack, whole->owner, UNNUMBERED, .role = (uint8_t)role};

        whole->with_role[role] = (uint32_t)tally->sites.count;
        die_unless(vector_push(&tally->sites, site));
        whole = &tally->sites.items[id];
    }
    part = &tally->sites.items[whole->with_role[role]].live;
    part->bytes += size;
    part->blocks++;
    whole->live.bytes -= size;
    whole->live.blocks = whole->live.bytes && whole->live.blocks ? whole->live.blocks - 1 : 0;
    levels->roles[role] += size;
}

static uint32_t site_of(const struct tally *tally, uint32_t account)
{
    return account < tally->site_of_account.count ? tally->site_of_account.items[account] : 0;
}

/* At a failure, the report goes by what was known then. */
static void give_roles_to_live(struct tally *tally, struct levels *levels,
                               const struct ledger *ledger, unsigned source)
{
    uint64_t awake_before = source == AT_ALLOCATED_PEAK ? tally->device->peak_position : UINT64_MAX;

    vector_each (block, &ledger->blocks) {
        if (block_is_tensor(block) && site_of(tally, block->account) &&
            pauses_awake_since(ledger, block) < awake_before)
            give_role(tally, levels, site_of(tally, block->account),
                      source == AT_FAILURE ? roles_of_live(ledger, block)
                                           : tensor_roles_of(tally->roles, block),
                      block->size);
    }
}

/* A summary lists only its largest tensors. */
static void give_roles_at_peak(struct tally *tally, struct levels *levels)
{
    const struct report_device *row = tally->device;
    const struct ledger *ledger = tally->roles->at_end;
    const struct device *device;

    if (!ledger) {
        vector_each (tensor, &row->tensors_at_peak)
            give_role(tally, levels, table_get(&tally->site_of_stack, tensor->stack, tensor->owner),
                      tensor->role, tensor->size);
        return;
    }
    give_roles_to_live(tally, levels, ledger, AT_ALLOCATED_PEAK);
    device = ledger->devices[row->accounts.items->key.device];
    /* The ledger has not yet taken a peak that nothing followed. */
    if (device->peak_position != row->peak_position)
        return;
    vector_each (tensor, &device->gone_since_peak)
        give_role(tally, levels, site_of(tally, tensor->account),
                  roles_of_gone(ledger, tensor->role, tensor->account), tensor->size);
}

static void give_roles(struct tally *tally, struct levels *levels, unsigned source,
                       const struct ledger *ledger)
{
    uint64_t left = 0;

    if (source == NOW)
        ledger = tally->roles->at_end;
    if (source == AT_ALLOCATED_PEAK)
        give_roles_at_peak(tally, levels);
    else if (ledger)
        give_roles_to_live(tally, levels, ledger, source);
    for (size_t owner = 0; !tally->is_summary && owner < OWNERS; owner++)
        left += levels->bands[owner][PART_TENSORS];
    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++) {
        levels->roles[role] = levels->roles[role] < left ? levels->roles[role] : left;
        left -= levels->roles[role];
    }
    levels->roles[ROLE_UNKNOWN] = left;
}

struct levels tally_take(struct tally *tally, const struct chosen_moment *chosen,
                         const struct ledger *ledger)
{
    struct split splits[OWNERS] = {{0}};
    struct levels levels = {0};

    vector_each (site, &tally->sites)
        site->live = (struct amount){0};
    if (chosen->source == FROM_TIMELINE)
        add_highest(tally, splits, chosen->instant.bytes);
    else if (chosen->source == FROM_LEDGER && ledger)
        add_ledger(tally, splits, ledger);
    else if (chosen->source == AT_FAILURE)
        add_failure(tally, splits);
    for (size_t i = 0; chosen->source <= NOW && i < tally->routes.count; i++)
        add_holding(tally, splits, tally->routes.items[i],
                    &tally->device->accounts.items[i].at[chosen->source]);
    for (size_t owner = 0; owner < OWNERS; owner++) {
        const struct split *split = &splits[owner];
        uint64_t inner =
            split->inner_tensors < split->segments ? split->inner_tensors : split->segments;

        levels.bands[owner][PART_TENSORS] = split->tensors + inner;
        levels.bands[owner][PART_BLOCKS] = split->plain;
        levels.bands[owner][PART_CACHED] = split->segments - inner;
    }
    if (tally->has_roles)
        give_roles(tally, &levels, chosen->source, ledger);
    return levels;
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->routes);
    table_free(&tally->site_of_stack);
    vector_free(&tally->site_of_account);
    vector_free(&tally->sites);
}
