/* The thread that touches files. A file system can hang, so whoever needs the clerk waits for it
 * only so long, and the reporter never does. */
#ifndef SHIM_OUTPUT_FILE_THREAD_H
#define SHIM_OUTPUT_FILE_THREAD_H

#include <stdbool.h>

void clerk_start(void);
void clerk_stop(void);
void clerk_forget(void);

/* Has the clerk run `task`, or runs it here when there is no clerk. False when it did not finish
 * in time: it may then go on at any moment, and what it uses must be left alone. One caller at a
 * time, in a shelter. */
bool clerk_run(void (*task)(void));
/* Starts `task` if the clerk is idle, and does not wait. */
bool clerk_post(void (*task)(void));
bool clerk_is_busy(void);
/* For a long task that is sure to end: the time that it is given starts again. */
void clerk_note_progress(void);
/* Waits as long again for a task that did not finish in time. False if it still has not. */
bool clerk_await(void);

#endif
