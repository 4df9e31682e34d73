/* The thread that touches files. A file system can hang, so whoever needs the file thread waits for
 * it only so long, and the reporter never does. */
#ifndef SHIM_OUTPUT_FILE_THREAD_H
#define SHIM_OUTPUT_FILE_THREAD_H

#include <stdbool.h>

void file_thread_start(void);
void file_thread_stop(void);

/* Has the file thread run `task`, or runs it here when there is no file thread. False when it did
 * not finish in time: it may then go on at any moment, and what it uses must be left alone. One
 * caller at a time, in a signal guard. */
bool file_thread_run(void (*task)(void));
/* Starts `task` if the file thread is idle, and does not wait. */
bool file_thread_post(void (*task)(void));
bool file_thread_is_busy(void);
/* For a long task that is sure to end: the time that it is given starts again. */
void file_thread_note_progress(void);
/* Waits as long again for a task that did not finish in time. False if it still has not. */
bool file_thread_await(void);

#endif
