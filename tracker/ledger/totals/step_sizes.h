/* Keeps the measure of the last steps that ended, by which an interrupted one is projected. */
#ifndef TRACKER_LEDGER_TOTALS_STEP_SIZES_H
#define TRACKER_LEDGER_TOTALS_STEP_SIZES_H

#include "tracker/ledger/books/books.h"

/* In training, the top that goes with the batch is where a backward pass starts, before it has made
 * more than this many tensors. Later ones have more and more of gradients. */
enum {
    FIRST_TENSORS = 4
};

void step_sizes_raise_top(const struct ledger *ledger, struct device *device);

static inline void step_sizes_note_top(const struct ledger *ledger, struct device *device)
{
    const struct phases *phases = &ledger->phases;

    if (phases->in_pass
            ? phases->newborn <= FIRST_TENSORS
            : !phases->passes && (device->step_top.lap != ledger->steps ||
                                  device->gauges[ALLOCATED].current >= device->step_top.allocated))
        step_sizes_raise_top(ledger, device);
}

/* For a tensor of a backward pass, before it is counted. */
static inline void step_sizes_note_birth(struct ledger *ledger, uint64_t size)
{
    uint64_t *bytes = &ledger->oom.step_sizes.new_gradients;

    if (!ledger->phases.newborn)
        *bytes = 0;
    if (ledger->phases.newborn < FIRST_TENSORS &&
        table_get(&ledger->lifetimes.weight_sizes, size >> 20, 1))
        *bytes += size;
}

/* The devices are settled first. */
void step_sizes_end_step(struct ledger *ledger);

#endif
