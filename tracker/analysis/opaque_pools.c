#include "tracker/analysis/opaque_pools.h"

const struct framework *opaque_framework_of(const char *owner)
{
    const struct framework *framework = framework_of_owner(owner);

    return framework && framework->has_pool ? framework : NULL;
}

bool opaque_may_be_pool(const struct report_account *account)
{
    enum memory_kind kind = account->key.kind;

    return account->key.class == ACCOUNT_BLOCKS &&
           (kind == KIND_DEVICE || kind == KIND_MANAGED || kind == KIND_VMM);
}

uint64_t opaque_bytes(const struct report_device *device, uint32_t owner, enum moment moment)
{
    uint64_t bytes = 0;

    vector_each (account, &device->accounts) {
        if (account->owner == owner && opaque_may_be_pool(account))
            bytes += account->at[moment].bytes[ALLOCATED];
    }
    return bytes;
}
