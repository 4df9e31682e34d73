#include "tracker/analysis/views/accounts.h"

#include "tracker/base/sort.h"
#include "tracker/ledger/totals/accounts.h"
#include "tracker/ledger/training/roles.h"

struct report_account describe_account(const struct ledger *ledger, const struct account *account)
{
    return (struct report_account){
        .key = account->key,
        .owner = ledger->owners.items[account->owner].name,
        .holder =
            ledger->owners.items[account->key.holder ? account->key.holder - 1u : account->owner]
                .name,
        .allocations = account->allocations,
        .turnover = account->turnover,
    };
}

static int largest_first(const void *first, const void *second)
{
    const struct report_tensor *a = first, *b = second;

    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->address, b->address);
}

static void keep_largest(struct report_device *row)
{
    vector_sort(&row->tensors_at_peak, largest_first);
    if (row->tensors_at_peak.count > MOST_TENSORS_LISTED)
        row->tensors_at_peak.count = MOST_TENSORS_LISTED;
}

static void list_tensor(struct report_device *row, const struct ledger *ledger,
                        struct tensor_record tensor)
{
    const struct account *account = &ledger->accounts.items[tensor.account];
    struct report_tensor copy = {tensor.address, tensor.size, account->key.stack,
                                 ledger->owners.items[account->owner].name,
                                 roles_of_gone(ledger, tensor.role, tensor.account)};

    if (vector_push(&row->tensors_at_peak, copy) &&
        row->tensors_at_peak.count == 4 * MOST_TENSORS_LISTED)
        keep_largest(row);
}

static void list_tensors(struct report_device *row, const struct ledger *ledger,
                         const struct device *settled, uint8_t id)
{
    vector_each (tensor, &settled->gone_since_peak)
        list_tensor(row, ledger, *tensor);
    vector_each (block, &ledger->blocks) {
        if (block_is_tensor(block) && block->device == id &&
            pauses_awake_since(ledger, block) < settled->peak_position)
            list_tensor(row, ledger,
                        (struct tensor_record){block->address, block->size, block->account,
                                               roles_of_live(ledger, block)});
    }
    keep_largest(row);
}

bool accounts_copy(struct report_device *row, const struct ledger *ledger,
                   const struct device *device, uint8_t id)
{
    bool complete = true;

    list_tensors(row, ledger, device, id);
    for (size_t i = 1; i < ledger->accounts.count; i++) {
        const struct account *account = &ledger->accounts.items[i];
        struct report_account copy = describe_account(ledger, account);

        if (account->key.device != id)
            continue;
        for (enum moment moment = 0; moment <= NOW; moment++)
            copy.at[moment] = account_holding(ledger, account, moment);
        complete &= vector_push(&row->accounts, copy);
    }
    vector_each (owner, &ledger->owners) {
        struct owner copy = *owner;

        copy.peak = copy.reserved > copy.peak ? copy.reserved : copy.peak;
        complete &= owner->device != id || vector_push(&row->owners, copy);
    }
    return complete;
}
