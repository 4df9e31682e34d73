/* Writes to the job's standard error without waiting or raising a signal. What a full pipe does not
 * take is kept, in order, for a flush. Call these in a signal guard. */
#ifndef SHIM_OUTPUT_CONSOLE_H
#define SHIM_OUTPUT_CONSOLE_H

#include "tracker/base/buffer.h"

/* From the last report on, text must outlive the process. */
void console_set_last(bool is_last);
bool console_is_terminal(void);
void console_write(const struct buffer *text);
/* "memtrack: WHAT: SUBJECT: what the error number means" */
void console_warn(const char *what, const char *subject, int error);

/* Waits for the reader, for as long as await_reader does. */
void console_flush(void);
/* Leaves what is kept to a thread, which waits for as long as the process lives. */
void console_flush_later(void);

#endif
