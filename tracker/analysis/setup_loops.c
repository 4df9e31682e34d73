#include "tracker/analysis/setup_loops.h"

#include "tracker/analysis/opaque_pools.h"
#include "tracker/base/units.h"

static bool sets_up(const struct catalog *catalog, uint32_t id)
{
    const struct stack *stack = catalog_stack(catalog, id);

    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);
        const char *function = frame.binary ? NULL : catalog_name(catalog, frame.function);

        if (function && contains_any(function, LIST_OF("init", "build", "load", "restore", "create",
                                                       "pretrained")))
            return true;
    }
    return false;
}

bool setup_made_pile(const struct catalog *catalog, const struct ledger *ledger, uint8_t device,
                     const struct pile *pile)
{
    uint64_t others = 0;

    if (!pile->is_tensors || pile->is_stepwise ||
        !opaque_framework_of(catalog_name(catalog, catalog_stack(catalog, pile->stack)->owner)) ||
        !sets_up(catalog, pile->stack))
        return false;
    vector_each (account, &ledger->accounts) {
        if (account->key.device == device && account->allocations > 1 &&
            account->key.class != ACCOUNT_BLOCKS && !sets_up(catalog, account->key.stack))
            others += account->allocations;
    }
    return others < pile->rounds;
}
