/* Lets us see a signal before the host's own handler does. */
#ifndef SHIM_PROCESS_SIGNALS_HANDLER_WRAPPERS_H
#define SHIM_PROCESS_SIGNALS_HANDLER_WRAPPERS_H

#include <signal.h>
#include <stdbool.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);
typedef void signal_observer(int number, const siginfo_t *info);

/* Changes an action with a host's handler, if it can, into one that first calls `observe`. All
 * wrappers share one observer. */
bool handler_wrap(struct sigaction *action, signal_observer *observe);
/* Undoes that, and leaves any other action alone. */
void handler_unwrap(struct sigaction *action);

#endif
