/* A whole trace that holds a report in place of events. */
#ifndef TRACKER_TRACE_SUMMARY_H
#define TRACKER_TRACE_SUMMARY_H

#include "tracker/analysis/report.h"

/* Writes it to `out`, which must be empty. To fit `most_bytes` the report's smallest sites are
 * merged by owner, in the report itself and with a note, and then its timelines are made coarser.
 * Totals and owners stay exact, even if they alone do not fit. */
void summary_write(struct buffer *out, struct report *report, uint64_t most_bytes);
/* Does at once the merging that a very large report is sure to need, and frees the memory. */
void summary_trim(struct report *report);

#endif
