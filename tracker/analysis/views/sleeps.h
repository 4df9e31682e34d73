/* The tensors that are paused, and what stayed held in each sleep. */
#ifndef TRACKER_ANALYSIS_VIEWS_SLEEPS_H
#define TRACKER_ANALYSIS_VIEWS_SLEEPS_H

#include "tracker/ledger/books/sleeps.h"

struct report_device;

struct sleeps_view {
    uint64_t paused, paused_at_peak;
    struct sleep_list list;
};

/* What was paused at one of a report's moments. */
uint64_t sleeps_paused_at(const struct report_device *device, unsigned moment);
/* A device that holds, NOW, what stayed held. Free its accounts; false when some are missing. */
bool sleep_as_device(struct report_device *device, const struct sleep *sleep);
bool sleeps_held_the_same(const struct sleep *a, const struct sleep *b);

#endif
