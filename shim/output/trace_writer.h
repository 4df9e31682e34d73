/* The thread that writes the trace. If the file system stalls, the trace loses its single events
 * and goes on as a summary; the job and its totals do not notice. */
#ifndef SHIM_OUTPUT_TRACE_WRITER_H
#define SHIM_OUTPUT_TRACE_WRITER_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

void trace_writer_start(void);
void trace_writer_stop(void);

/* Has it write now, and does not wait. */
void trace_writer_hurry(void);
/* Waits, 100 ms at most, until the events published so far are in the file. */
void trace_writer_flush(void);

/* The trace ends in three steps, all in a signal guard. With the ledger locked for the last report:
 */
void trace_writer_mark_end(const struct ledger *ledger, const struct process *process);
/* Once its frames have names: */
void trace_writer_write_end(void);
/* False if the end is not written within `timeout`. */
bool trace_writer_await_end(uint64_t timeout);
bool trace_writer_has_ended(void);
/* Takes back an END_EXEC. */
void trace_writer_resume(void);
/* Says once, on standard error, if the trace could not be written. */
void trace_writer_warn(bool timed_out);

#endif
