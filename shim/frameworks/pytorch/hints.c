#include "shim/frameworks/pytorch/hints.h"

#include "shim/core/session.h"
#include "shim/frameworks/pytorch/makers.h"
#include "shim/stacks/python.h"

enum {
    CACHED_HINTS = 1 << 21
};

static unsigned read_hints(const struct stack *stack)
{
    return stack_hints_read(&session.catalog, stack, maker_of(stack), python_function_mentions);
}

unsigned hints_of_stack(uint32_t stack)
{
    static _Atomic uint16_t known[CACHED_HINTS]; /* plus one */
    uint16_t hints;

    if (stack >= CACHED_HINTS)
        return HINT_NONE;
    if (!(hints = atomic_load_explicit(&known[stack], memory_order_relaxed)))
        known[stack] = hints = read_hints(catalog_stack(&session.catalog, stack)) + 1;
    return hints - 1;
}
