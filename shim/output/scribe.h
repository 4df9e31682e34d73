/* The thread that writes the trace. If the file system stalls, the trace loses its single events
 * and goes on as a summary; the job and its totals do not notice. */
#ifndef SHIM_OUTPUT_SCRIBE_H
#define SHIM_OUTPUT_SCRIBE_H

#include "tracker/report.h"

void scribe_start(void);
void scribe_stop(void);
void scribe_forget(void);

/* Has it write now, and does not wait. */
void scribe_hurry(void);
/* Waits, 100 ms at most, until the events published so far are in the file. */
void scribe_flush(void);

/* Ends the trace as of this last report, which the scribe keeps. Call it in a shelter. */
void scribe_finish(const struct report *report);
/* Goes on after an exec that failed: whatever is written next cancels that end. */
void scribe_resume(void);
/* Says once, on standard error, if the trace could not be written. */
void scribe_warn(void);

#endif
