#include "tracker/analysis/findings/growth/overhead.h"

#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/growth/growth.h"

enum {
    LONG_STRETCH = 64, /* steps */
    /* With no steps to go by: well above the graphs that a server captures as it starts. */
    LONG_CLIMB_WITHOUT_STEPS = 8 * LONG_STRETCH
};

bool overhead_grows(const struct ledger *ledger, const struct spender *spender)
{
    const struct climb *climb = &spender->climb;
    uint64_t rising = climb->last.work - climb->first.work;
    uint64_t held = ledger->growth.work - climb->last.work;

    if (expense_bytes(&climb->top) <= climb->first_bytes)
        return false;
    if (climb->steps >= LONG_STRETCH)
        return ledger->steps - climb->last.step <= 4 * (climb->last.step - climb->first.step);
    return climb->rounds >= LONG_CLIMB_WITHOUT_STEPS && held <= 4 * rising;
}

static struct finding overhead_finding(const struct ledger *ledger, uint8_t id,
                                       const struct spender *spender)
{
    const struct device *device = ledger->devices[id];
    const struct climb *climb = &spender->climb;
    uint64_t rise = expense_bytes(&climb->top) - climb->first_bytes, used = device->usage.peak;
    /* A rise from nothing includes that of its first step. */
    uint64_t steps = climb->top_point.step - climb->first.step + !climb->first_bytes;

    return (struct finding){
        .kind = FINDING_GROWTH,
        .device = id,
        .bytes = rise,
        .stack = climb->top.stack,
        .facts = {[FACT_SHAPE] = MORE_OVERHEAD + climb->top.cause,
                  [FACT_GAIN] = rise,
                  [FACT_STEPS] = climb->steps >= LONG_STRETCH ? steps : 0,
                  [FACT_TIME] = climb->top_point.time - climb->first.time,
                  [FACT_BLOCKS] = climb->top.live,
                  [FACT_ROOM] = device->capacity > used ? device->capacity - used : UNKNOWN,
                  [FACT_ENDED] = expense_bytes(&spender->expense) <= rise / 8,
                  [FACT_OTHER_SITES] = climb->top.shared != 0},
    };
}

void growth_find_in_overhead(struct report *report, const struct ledger *ledger)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        if (!ledger->devices[id])
            continue;
        vector_each (spender, &ledger->devices[id]->overhead.spenders) {
            if (overhead_grows(ledger, spender))
                findings_add(report, ledger, overhead_finding(ledger, (uint8_t)id, spender));
        }
    }
}
