#include "tracker/ledger/training/roles.h"

#include "tracker/ledger/training/lifetimes.h"

enum role roles_of_live(const struct ledger *ledger, const struct block *tensor)
{
    return lifetimes_role_so_far(ledger, tensor);
}

enum role roles_of_gone(const struct ledger *ledger, uint8_t fate, uint32_t account)
{
    return lifetimes_role_of_fate(ledger, fate, account);
}

struct role_sums roles_sum_live(const struct ledger *ledger, uint8_t device, uint64_t awake_before)
{
    struct role_sums sums = {{0}};

    vector_each (block, &ledger->blocks) {
        if (block_is_tensor(block) && block->device == device &&
            pauses_awake_since(ledger, block) < awake_before)
            sums.bytes[roles_of_live(ledger, block)] += block->size;
    }
    return sums;
}

struct role_sums roles_sum_at_peak(const struct ledger *ledger, const struct device *device,
                                   uint8_t id)
{
    struct role_sums sums = roles_sum_live(ledger, id, device->peak_position);

    vector_each (tensor, &device->gone_since_peak)
        sums.bytes[roles_of_gone(ledger, tensor->role, tensor->account)] += tensor->size;
    return sums;
}
