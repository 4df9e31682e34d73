/* How to need less, for a job that nearly filled its device and has nothing else wrong with it. */
#ifndef TRACKER_ANALYSIS_TIPS_H
#define TRACKER_ANALYSIS_TIPS_H

#include "tracker/analysis/findings/descriptor.h"

/* Writes nothing, and has no action, for any other job. */
struct advice tip_write(struct buffer *out, const struct report *report,
                        const struct report_device *device);

#endif
