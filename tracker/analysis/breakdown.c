#include "tracker/analysis/breakdown.h"

#include "tracker/analysis/framework.h"
#include "tracker/analysis/opaque_pools.h"
#include "tracker/analysis/shares.h"

#define PART(of_kind, ...) ((struct breakdown_part){.kind = of_kind, .bytes = __VA_ARGS__})

void split_add(struct split *split, enum account_class class, const struct holding *holding)
{
    const uint64_t *bytes = holding->bytes;

    if (class == ACCOUNT_INNER_TENSORS) {
        split->inner_tensors += bytes[ALLOCATED];
    } else if (class == ACCOUNT_POOL_CACHE) {
        split->plain += bytes[RESERVED];
    } else {
        *(class == ACCOUNT_TENSORS ? &split->tensors : &split->plain) += bytes[ALLOCATED];
        split->segments += bytes[RESERVED] - bytes[ALLOCATED];
    }
}

static struct split split_of(const struct report_device *device, enum moment moment, uint32_t owner)
{
    struct split split = {0};

    vector_each (account, &device->accounts) {
        if (account->holder != owner)
            continue;
        split_add(&split, account->key.class, &account->at[moment]);
        if (account->key.class != ACCOUNT_INNER_TENSORS && opaque_may_be_pool(account))
            split.maybe_pool += account->at[moment].bytes[ALLOCATED];
    }
    return split;
}

static void add_part(struct breakdown *breakdown, struct breakdown_part part)
{
    if (part.bytes)
        breakdown->parts[breakdown->count++] = part;
}

/* Another library, such as one that can pause them, may hold all of a framework's tensors. */
static bool shows_roles(const struct report_device *device, enum moment moment,
                        const struct split *split, const char *name)
{
    const struct framework *framework = framework_of_owner(name);
    uint64_t tensors = split->tensors + split->inner_tensors;
    struct role_sums roles = roles_at(device, moment);
    uint64_t all = 0;

    for (enum role role = 0; role < ROLES; role++)
        all += roles.bytes[role];
    return tensors && ((framework && framework->training) ||
                       (tensors == all && roles.bytes[ROLE_UNKNOWN] < all));
}

static void add_owner(struct breakdown *breakdown, const struct report_device *device,
                      enum moment moment, uint32_t owner, const char *name)
{
    struct split split = split_of(device, moment, owner);
    const struct framework *framework = opaque_framework_of(name);
    uint64_t pool = framework ? split.maybe_pool : 0;

    add_part(breakdown,
             PART(HELD_TENSORS, split.tensors + split.inner_tensors, name, ", tensors",
                  .owner = owner, .has_roles = shows_roles(device, moment, &split, name)));
    if (split.segments > split.inner_tensors)
        add_part(breakdown,
                 PART(HELD_CACHED, split.segments - split.inner_tensors, name, ", cached"));
    add_part(breakdown, PART(HELD_POOL, pool, name,
                             ", a pool whose contents are not visible: any of it may be idle",
                             .setting = framework ? framework->pool_switch : NULL));
    add_part(breakdown, PART(owner == OWNER_POOL_CACHE ? HELD_CACHED : HELD_BLOCKS,
                             split.plain - pool, name, "", .owner = owner));
}

void breakdown_of(struct breakdown *breakdown, const struct report *report,
                  const struct report_device *device, enum moment moment)
{
    struct shares owners = shares_of(device, BY_OWNER, moment);
    uint64_t others = shares_total(&owners);
    uint64_t rounding = known_or_zero(device->usage.rounding[moment]);

    breakdown->count = 0;
    breakdown->total = others + rounding;
    breakdown->label = rounding
                           ? "reserved and rounding; what the context and kernels add is unknown"
                           : "reserved; what the context and kernels add is unknown";
    if (device->usage.overhead[moment] != UNKNOWN) {
        uint64_t drivers_own = usage_drivers_own(&device->usage, moment);

        breakdown->total += drivers_own;
        breakdown->label = "used, as nvidia-smi shows it";
        add_part(breakdown, PART(HELD_DRIVER, drivers_own, "context and kernels",
                                 " (from the nearest sample)"));
    }
    add_part(breakdown,
             PART(HELD_ROUNDING, rounding, "rounding", " (blocks take whole pages of 2 MiB)"));
    for (size_t i = 0; i < owners.rows.count && i < MOST_OWNERS; i++) {
        const struct share *owner = &owners.rows.items[i];

        add_owner(breakdown, device, moment, owner->id, owner_name(report->catalog, owner->id));
        others -= owner->at_moment;
    }
    add_part(breakdown, PART(HELD_OTHER_OWNERS, others, "other libraries", ""));
    vector_free(&owners.rows);
}
