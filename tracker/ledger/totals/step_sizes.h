/* Keeps the measure of the last steps that ended, by which an interrupted one is projected. */
#ifndef TRACKER_LEDGER_TOTALS_STEP_SIZES_H
#define TRACKER_LEDGER_TOTALS_STEP_SIZES_H

#include "tracker/ledger/books/books.h"

/* In training, the top that goes with the batch is where a backward pass starts. Later ones have
 * more and more of gradients. */
static inline void step_sizes_note_top(const struct ledger *ledger, struct device *device)
{
    const struct phases *phases = &ledger->phases;
    uint64_t allocated = device->gauges[ALLOCATED].current;

    if (allocated >= device->step_top.allocated &&
        (phases->in_pass ? phases->newborn <= 4 : !phases->passes))
        device->step_top = (struct step_top){allocated, ledger->events,
                                             phases->survivors > phases->most_survivors / 2};
}

/* The devices are settled first. */
void step_sizes_end_step(struct ledger *ledger);

#endif
