/* Reads a report's kernel launches. */
#ifndef TRACKER_ANALYSIS_LAUNCHES_H
#define TRACKER_ANALYSIS_LAUNCHES_H

#include "tracker/analysis/report.h"

/* NULL for a role that says nothing of what is done with the buffer. */
extern const char *const buffer_role_names[BUFFER_ROLES];

const char *launch_name(const struct report *report, const struct launch *launch);
/* The index of the first launch of the last step. */
size_t launches_last_step(const struct report *report);

#endif
