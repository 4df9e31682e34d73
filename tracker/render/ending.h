/* Names the moment that a report's current figures are of. */
#ifndef TRACKER_RENDER_ENDING_H
#define TRACKER_RENDER_ENDING_H

#include "tracker/analysis/report.h"

/* "At exit", "Now" */
const char *end_in_words(const struct report *report);

#endif
