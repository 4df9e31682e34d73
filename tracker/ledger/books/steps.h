/* The job's count of steps, and when they ended. */
#ifndef TRACKER_LEDGER_BOOKS_STEPS_H
#define TRACKER_LEDGER_BOOKS_STEPS_H

#include <stdint.h>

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

#endif
