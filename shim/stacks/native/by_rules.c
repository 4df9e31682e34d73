/* The fast unwinder, which follows the cached rules of rules.h and leaves a trail for the memo. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/stacks/native/cache.h"
#include "shim/stacks/native/rules.h"
#include "shim/stacks/native/walk.h"

enum {
    LONGEST_PROBE = 16 << 20,
    KERNEL_SIGSET_SIZE = 8
};

struct span {
    uintptr_t low, high;
};

static struct address_cache rules;
/* The pages of this thread's stack that have been found readable. pthread_getattr_np would call
 * malloc, and knows nothing of coroutines' stacks. */
static _Thread_local struct span known_stack;

/* The kernel copies the mask in before it refuses the operation, so nothing is ever changed. */
bool walk_can_read(uintptr_t page)
{
    int saved = errno;
    bool readable =
        page && syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGSET_SIZE) && errno == EINVAL;

    errno = saved;
    return readable;
}

static bool extend(struct span *span, uintptr_t high)
{
    if (high - span->high > LONGEST_PROBE)
        return false;
    while (span->high < high && walk_can_read(span->high))
        span->high += SMALLEST_PAGE;
    return span->high >= high;
}

static struct span stack_around(uintptr_t sp)
{
    uintptr_t page = sp & -(uintptr_t)SMALLEST_PAGE;
    struct span known = known_stack, fresh = {page, page + SMALLEST_PAGE};

    if (sp >= known.low && sp < known.high)
        return known;
    if (sp < known.low && extend(&fresh, known.low))
        return known_stack = (struct span){page, known.high};
    return known_stack = (struct span){page, page + SMALLEST_PAGE};
}

/* A base outside this stack is either on another, or wrong. libgcc would fault on the latter. */
static bool leads_nowhere(const uintptr_t *base, struct trail *trail)
{
    trail->is_whole = false;
    return !walk_can_read(((uintptr_t)base - 1) & -(uintptr_t)SMALLEST_PAGE);
}

bool walk_by_rules(struct walk *walk, const uintptr_t *record, struct trail *trail)
{
    const uintptr_t *fp_slot = record; /* where `fp` came from, until the trail has it */
    uintptr_t fp = record[0], address = record[1] - 1, sp = (uintptr_t)(record + 2);
    struct span stack = stack_around(sp);
    uint32_t era = loader_era();

    while (walk_add(walk, address, sp)) {
        union rule rule = {.bits = cache_get(&rules, address, era)};
        const uintptr_t *base, *base_slot = NULL;

        if (!rule.bits) {
            rule = rule_at(address);
            cache_put(&rules, address, era, rule.bits);
        }
        if (rule.kind >= RULE_OUTERMOST)
            return rule.kind == RULE_OUTERMOST;
        base = (const uintptr_t *)((rule.kind == RULE_FROM_SP ? sp : fp) + rule.base * sizeof sp);
        if (rule.kind == RULE_REALIGNED) {
            if (fp < sp + rule.base * sizeof sp || fp % sizeof sp ||
                (fp >= stack.high && !extend(&stack, fp + 1)))
                return leads_nowhere((const uintptr_t *)fp, trail);
            base_slot = (const uintptr_t *)fp - rule.base;
            base = (const uintptr_t *)*base_slot;
        }
        if (!base || (uintptr_t)base <= sp || (uintptr_t)base - sp < rule.saved_fp * sizeof sp ||
            (uintptr_t)base % sizeof sp)
            return leads_nowhere(base, trail);
        if ((uintptr_t)base > stack.high) {
            if (!extend(&stack, (uintptr_t)base))
                return leads_nowhere(base, trail);
            known_stack = stack;
        }
        if (rule.kind != RULE_FROM_SP && fp_slot) {
            trail_add(trail, record, fp_slot);
            fp_slot = NULL;
        }
        if (base_slot)
            trail_add(trail, record, base_slot);
        trail_add(trail, record, base - 1);
        /* This may be past the top of a fiber's stack, in memory that will not stay readable. */
        if (!base[-1]) {
            trail->is_whole = false;
            break;
        }
        if (rule.saved_fp || base_slot) {
            fp_slot = base_slot ? (const uintptr_t *)fp : base - rule.saved_fp;
            fp = *fp_slot;
        }
        address = base[-1] - 1;
        sp = (uintptr_t)base;
    }
    return true;
}
