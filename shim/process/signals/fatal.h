/* A last report when a signal is about to end the process. The thread that got the signal may hold
 * any lock, so it only waits while the timer's thread makes the report. */
#ifndef SHIM_PROCESS_SIGNALS_FATAL_H
#define SHIM_PROCESS_SIGNALS_FATAL_H

#include <stdbool.h>

/* Handles the fatal signals whose action is the default. The timer's thread must be running. */
void fatal_start(void (*wake_timer)(void));
/* For the timer's thread, which then ends the process in fatal_release: see stuck_threads.h. */
void fatal_look_for_stuck(void);
/* No signal waits any longer: the report has been made, or nobody is left to make it. */
void fatal_release(void);
/* For a thread that is about to exit: a crash that waits for its report must not end as status 0.
 */
void fatal_let_signal_win(void);
/* Round an exec, which would end a thread in our handler and so lose its signal. */
void fatal_suspend(void);
void fatal_resume(void);

#endif
