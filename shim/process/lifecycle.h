/* Starts the session and its threads at the first event, and ends it with the last report. */
#ifndef SHIM_PROCESS_LIFECYCLE_H
#define SHIM_PROCESS_LIFECYCLE_H

#include <stdbool.h>

/* The work behind the functions of the same names in shim/core/session.h. */
bool lifecycle_prepare(void);
bool lifecycle_start(void);
void lifecycle_retry_threads(void);
void lifecycle_report(void);

/* Asks each vendor for a fresh figure of used memory, and waits briefly. */
void lifecycle_sample_devices(void);

/* Makes the last report, once, and only in the process that owns the books. */
void lifecycle_end(void);
/* The same, where the exit status is known. */
void lifecycle_exit(int status);
/* Makes a report that is the last unless the exec fails. If true, say when it has. */
bool lifecycle_before_exec(void);
void lifecycle_after_failed_exec(void);
/* The main thread has called pthread_exit. */
void lifecycle_lose_main_thread(void);

#endif
