#include "tracker/render/opaque.h"

#include "tracker/analysis/framework.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/json.h"

const char *opaque_switch_of(const char *owner)
{
    const struct framework *framework = framework_of_owner(owner);

    return framework ? framework->pool_switch : NULL;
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
