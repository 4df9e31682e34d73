#include "tools/export/html/tensor_roles.h"

#include "tools/common/fail.h"
#include "tracker/ledger/blocks/tensors.h"
#include "tracker/ledger/training/roles.h"

enum {
    LIVE_AT_END = 1 << 7
};

static _Thread_local struct tensor_roles *learning;

static void note(const struct block *tensor, uint8_t role)
{
    if (!learning || !role)
        return;
    die_unless(vector_reserve(&learning->by_birth, tensor->born + 1));
    learning->by_birth.items[tensor->born] = role;
    if (tensor->born >= learning->by_birth.count)
        learning->by_birth.count = tensor->born + 1;
}

void tensor_roles_install(void)
{
    tensor_gone_hook = note;
}

void tensor_roles_start(struct tensor_roles *roles)
{
    learning = roles;
}

void tensor_roles_finish(struct tensor_roles *roles, const struct ledger *at_end)
{
    roles->at_end = at_end;
    for (uint32_t id = 1; at_end && id < at_end->blocks.count; id++) {
        const struct block *block = block_at(at_end, id);

        if (block_is_tensor(block))
            note(block, LIVE_AT_END | roles_of_live(at_end, block));
    }
    learning = NULL;
}

enum role tensor_roles_of(const struct tensor_roles *roles, const struct block *tensor)
{
    uint8_t role = tensor->born < roles->by_birth.count ? roles->by_birth.items[tensor->born] : 0;

    return role & LIVE_AT_END ? (enum role)(role - LIVE_AT_END)
                              : roles_of_gone(roles->at_end, role, tensor->account);
}
