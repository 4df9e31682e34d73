/* The tracking of one process. Nothing of it exists before the first event, and a forked child
 * starts again with none. */
#ifndef SHIM_CORE_SESSION_H
#define SHIM_CORE_SESSION_H

#include "tracker/events/catalog.h"
#include "tracker/reporter.h"

enum session_state {
    SESSION_IDLE,
    SESSION_STARTING,
    SESSION_READY, /* it has books, but no file, handler or output */
    SESSION_RUNNING,
    SESSION_FAILED
};

struct session {
    struct reporter reporter;
    struct catalog catalog; /* usable with no session, and kept across fork */
    _Atomic uint32_t state;
    _Atomic bool has_threads;
    _Atomic uint32_t ending; /* 1 while the last report is made, then 2 */
    _Atomic bool has_failed; /* it is exiting with a status other than 0 */
};

extern struct session session;

static inline bool session_is_running(void)
{
    return atomic_load_explicit(&session.state, memory_order_acquire) == SESSION_RUNNING;
}

/* Opens the books ahead of a first use that may yet fail; false when it cannot. */
bool session_prepare(void);
/* Starts tracking unless it runs already; false when it cannot. */
bool session_start(void);
/* For a slow path: starts our threads if they could not be started before. */
void session_retry_threads(void);
/* False in a child of vfork, which shares our memory and must not write to it. */
bool session_owns_books(void);
void session_report(void);
/* Makes the last report, once, and only in the process that owns the books. */
void session_end(void);
/* The same, where the exit status is known. */
void session_exit(int status);
/* Makes a report that is the last unless the exec fails. If true, say when it has. */
bool session_before_exec(void);
void session_after_failed_exec(void);
/* The main thread has called pthread_exit. */
void session_lose_main_thread(void);
/* In a forked child, for whoever used them with no session. */
void session_drop_books(void);

/* Publishes an event that belongs to no vendor call. The session must be ready or running. */
void session_publish(struct event *event);

#endif
