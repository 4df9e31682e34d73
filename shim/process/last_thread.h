/* After pthread_exit in the main thread, a process ends with its last thread. Ours must not keep it
 * alive, yet they have work for as long as any of the host's runs. */
#ifndef SHIM_PROCESS_LAST_THREAD_H
#define SHIM_PROCESS_LAST_THREAD_H

#include <stdbool.h>

/* Starts a thread that calls exit when only ours are left. False when it cannot. */
bool last_thread_watch(void);

#endif
