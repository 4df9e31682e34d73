/* A thread that hangs in the kernel, as in a driver, wakes for a signal whose action is the
 * default, but not for one that has a handler. So ours must not be what keeps such a process alive.
 */
#ifndef SHIM_PROCESS_SIGNALS_STUCK_THREADS_H
#define SHIM_PROCESS_SIGNALS_STUCK_THREADS_H

/* Takes a signal that has waited since the last call for such a thread to run our handler, and
 * gives its number; or 0. For one thread of ours. */
int stuck_threads_take_signal(void);

#endif
