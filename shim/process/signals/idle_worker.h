/* Tells an idle worker that its pool dismisses from a process that is ended in mid-work. */
#ifndef SHIM_PROCESS_SIGNALS_IDLE_WORKER_H
#define SHIM_PROCESS_SIGNALS_IDLE_WORKER_H

#include <stdbool.h>
#include <sys/types.h>

/* Before the handlers are set. */
void idle_worker_prepare(void);
/* In the handler of SIGTERM: whether this is a worker of Python's multiprocessing that has no task
 * in hand, and the sender is the process that it works for. */
bool idle_worker_is_dismissed(pid_t sender);

#endif
