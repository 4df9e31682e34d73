/* The job's count of steps, and when they ended. It starts as all zeros. */
#ifndef TRACKER_LEDGER_STEPS_H
#define TRACKER_LEDGER_STEPS_H

#include "tracker/events/event.h"

struct ledger;

/* What is being counted. Traces store these numbers. */
enum step_source {
    STEPS_MARKED = 0, /* by the job itself, which overrides the others */
    STEPS_OPTIMIZER = 1,
    STEPS_BACKWARD = 2,
    STEP_SOURCES = 3
};

enum {
    STEP_SAMPLES = 64
};

/* The first step, the last, and evenly spaced ones between. */
struct step_times {
    uint64_t count;
    struct step_time {
        uint64_t step, time;
    } samples[STEP_SAMPLES];
};

void steps_count(struct ledger *ledger, const struct event *event);
/* With a change of source, the step numbers that the ledger has noted are scaled to match. */
void steps_set(struct ledger *ledger, enum step_source source, uint64_t count);

#endif
