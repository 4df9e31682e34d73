#include "tracker/render/opaque.h"

#include <string.h>

#include "tracker/analysis/shares.h"
#include "tracker/base/json.h"

static const struct {
    const char *owner, *setting;
} pools[] = {
    {"cupy", "cupy.cuda.set_allocator(None)"},
    {"jax", "XLA_PYTHON_CLIENT_ALLOCATOR=platform"},
    {"paddle", "FLAGS_free_idle_chunk=1"},
    {"rmm", "rmm.reinitialize(pool_allocator=False)"},
};

const char *opaque_switch_of(const char *owner)
{
    for (size_t i = 0; i < COUNT_OF(pools); i++) {
        if (!strcmp(owner, pools[i].owner))
            return pools[i].setting;
    }
    return NULL;
}

bool opaque_may_be_pool(const struct report_account *account)
{
    enum memory_kind kind = account->key.kind;

    return account->key.class == ACCOUNT_BLOCKS &&
           (kind == KIND_DEVICE || kind == KIND_MANAGED || kind == KIND_VMM);
}

static uint64_t unseen(const struct report_device *device, uint32_t owner, enum moment moment)
{
    uint64_t bytes = 0;

    vector_each (account, &device->accounts) {
        if (account->owner == owner && opaque_may_be_pool(account))
            bytes += account->at[moment].bytes[ALLOCATED];
    }
    return bytes;
}

void opaque_write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    json_open(json, "opaque_pools", '[', JSON_LINES);
    vector_each (owner, &device->owners) {
        const char *name = owner_name(report->catalog, owner->name);
        const char *setting = opaque_switch_of(name);
        uint64_t now = setting ? unseen(device, owner->name, NOW) : 0;
        uint64_t at_peak = setting ? unseen(device, owner->name, AT_ALLOCATED_PEAK) : 0;

        if (!now && !at_peak)
            continue;
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", name);
        json_number(json, "current", now);
        json_number(json, "at_peak", at_peak);
        json_string(json, "switch", setting);
        json_close(json, '}');
    }
    json_close(json, ']');
}
