/* The thread that writes the trace. If the file system stalls, the trace loses its single events
 * and goes on as a summary; the job and its totals do not notice. */
#ifndef SHIM_OUTPUT_TRACE_WRITER_H
#define SHIM_OUTPUT_TRACE_WRITER_H

#include "tracker/analysis/report.h"

void scribe_start(void);
void scribe_stop(void);
void scribe_forget(void);

/* Has it write now, and does not wait. */
void scribe_hurry(void);
/* Waits, 100 ms at most, until the events published so far are in the file. */
void scribe_flush(void);

/* The trace ends in three steps, all in a shelter. With the ledger locked for the last report: */
void scribe_mark_end(const struct ledger *ledger, const struct process *process);
/* Once its frames have names: */
void scribe_write_end(void);
/* False if the end is not written within `patience`. */
bool scribe_await_end(uint64_t patience);
bool scribe_has_ended(void);
/* Takes back an END_EXEC. */
void scribe_resume(void);
/* Says once, on standard error, if the trace could not be written. */
void scribe_warn(bool timed_out);

#endif
