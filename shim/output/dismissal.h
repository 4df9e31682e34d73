/* Tells an idle worker that its pool dismisses from a process that is ended in mid-work. */
#ifndef SHIM_OUTPUT_DISMISSAL_H
#define SHIM_OUTPUT_DISMISSAL_H

#include <stdbool.h>
#include <sys/types.h>

/* Before the handlers are set. */
void dismissal_prepare(void);
/* In the handler of SIGTERM: whether this is a worker of Python's multiprocessing that has no task
 * in hand, and the sender is the process that it works for. */
bool is_dismissal(pid_t sender);

#endif
