#include "tools/whatif/partial_sums.h"

#include "tracker/ledger/books/totals.h"

enum {
    BYTES_AN_ELEMENT = 8,
    FEWEST_ROWS = 1024,
    USUAL_BOUND = 120 << 20, /* 1 MiB a multiprocessor: 108 on an A100, and 132 on an H100 */
    LOWEST_BOUND = 32 << 20,
    BEYOND_BOUND = 16, /* it then grows so many times more slowly */
    SUMS_A_RESULT = 128,
    MOST_SEMAPHORES = 8 << 10, /* bytes */
    RECENT = 4
};

/* `recent` starts with the result. A linear layer's two products come between it and the input. */
static void measure(struct family *family, const struct family *const *recent, unsigned element)
{
    size_t input = 1;
    uint64_t unbounded;

    if (!(family->site.traits & SITE_NATIVE))
        input = recent[1] && !recent[1]->follows_batch ? RECENT - 1 : 1;
    while (input < RECENT - 1 && recent[input] && recent[input]->site.traits & SITE_PRODUCT)
        input++;
    if (!recent[input])
        return;
    unbounded = recent[input]->size / element * BYTES_AN_ELEMENT;
    if (family->size >= LOWEST_BOUND && unbounded > family->size + family->size / BEYOND_BOUND)
        family->sums.unbounded = unbounded;
    if (family->size > unbounded / 2 || family->sums.unbounded)
        family->sums.least = recent[0]->size / element * BYTES_AN_ELEMENT * FEWEST_ROWS;
}

static bool is_at_bound(const struct family *family)
{
    return family->sums.unbounded &&
           family->sums.unbounded / BEYOND_BOUND + LARGEST_SMALL_BLOCK < family->size;
}

/* With no native frames: it comes between a result and a few semaphores, and goes with the latter.
 */
static bool looks_like_sums(const struct script *script, const struct act *act,
                            const struct family *result)
{
    const struct family *family = family_of(script, act);

    return !(family->site.traits & SITE_NATIVE) && family_is_backward(family) && family->is_brief &&
           result && result->size && family->size % (SUMS_A_RESULT * result->size) == 0 &&
           act + 1 < script->acts.items + script->acts.count && act[1].type == ACT_ALLOCATE &&
           family_of(script, act + 1)->size <= MOST_SEMAPHORES;
}

void partial_sums_measure(struct script *script)
{
    unsigned element = script_traits(script) & SITE_HALF_PRODUCT ? 2 : 4;
    const struct family *recent[RECENT] = {0};
    uint64_t bound = USUAL_BOUND;

    vector_each (act, &script->acts) {
        struct family *family = act->type == ACT_ALLOCATE ? family_of(script, act) : NULL;

        if (!family || family_hint(family) == HINT_WORKSPACE)
            continue;
        if (looks_like_sums(script, act, recent[0])) {
            family->site.traits |= SITE_REDUCES;
            family->follows_batch = true;
        }
        if (family->site.traits & SITE_REDUCES && family->size > LARGEST_SMALL_BLOCK) {
            measure(family, recent, element);
        } else if (!(family->site.traits & SITE_REDUCES) && !family->is_brief) {
            memmove(recent + 1, recent, sizeof recent - sizeof *recent);
            recent[0] = family;
        }
    }
    vector_each (family, &script->families)
        bound = is_at_bound(family) ? family->size : bound;
    vector_each (family, &script->families)
        family->sums.bound =
            is_at_bound(family) || (!family->sums.unbounded && family->size > bound) ? family->size
                                                                                     : bound;
}

uint64_t partial_sums_scaled(const struct family *family, double factor)
{
    uint64_t wanted = (uint64_t)((double)(family->sums.unbounded ?: family->size) * factor);

    if (wanted < family->sums.least)
        return 0;
    return wanted < family->sums.bound ? wanted
                                       : larger_of(family->sums.bound, wanted / BEYOND_BOUND);
}
