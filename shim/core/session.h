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

enum {
    SIGNAL_TO_IDLE_WORKER =
        1 << 8 /* a SIGTERM from the process that it works for, as a pool closes */
};

struct session {
    struct reporter reporter;
    struct catalog catalog; /* usable with no session, and kept across fork */
    _Atomic uint32_t state;
    _Atomic bool lacks_threads; /* ours could not be started */
    _Atomic bool has_failed;    /* it is exiting with a status other than 0 */
    _Atomic bool is_searching;  /* the job's objects */
    _Atomic int fatal_signal;   /* the first one's number, perhaps with SIGNAL_TO_IDLE_WORKER */
};

extern struct session session;

static inline bool session_is_running(void)
{
    return atomic_load_explicit(&session.state, memory_order_acquire) == SESSION_RUNNING;
}

/* The signal that the process is dying of, or 0. */
static inline int session_fatal_signal(void)
{
    return session.fatal_signal & ~SIGNAL_TO_IDLE_WORKER;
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
/* Puts a question to the ledger, with every event so far applied. */
bool session_ask(bool (*question)(const struct ledger *ledger));
/* In a forked child, for whoever used them with no session. */
void session_drop_books(void);

/* Publishes an event that belongs to no vendor call. The session must be ready or running. */
void session_publish(struct event *event);
/* The same for the outcome of something that began when the ring's head was at `began`. */
void session_publish_since(struct event *event, uint64_t began);

#endif
