/* The clock, waiting and threads, in forms that are safe inside a host process. */
#ifndef TRACKER_BASE_OS_H
#define TRACKER_BASE_OS_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define FOREVER UINT64_MAX

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Sleeps while `*word` is `value`, for `timeout` at most; it may return early. Unlike libc's
 * waits, these are not cancellation points. */
void futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout);
void futex_wake(_Atomic uint32_t *word);
void nap(uint64_t duration);

/* A time limit that counts only time in which the process ran, so that a job that is stopped and
 * continued does not find every limit passed. It must be asked at least every TIMEOUT_STEP. */
struct timeout {
    uint64_t left, asked;
};
#define TIMEOUT_STEP (50 * MILLISECOND)
struct timeout timeout_of(uint64_t duration);
bool timeout_remains(struct timeout *timeout);

/* Keeps signal handlers and cancellation away from a host's thread while it does our work. */
struct signal_guard {
    sigset_t signals;
    int cancellation;
};
void signal_guard_enter(struct signal_guard *signal_guard);
void signal_guard_leave(const struct signal_guard *signal_guard);

/* Round pthread_create, which could else wait for good for the loader. May be unset. */
extern bool (*thread_guard)(bool (*start)(void *), void *argument);

/* Starts a thread that takes none of the host's signals. */
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* The threads that thread_start made and that still run. The count is never too high. */
struct own_threads {
    uint32_t count, changes;
};
struct own_threads own_threads(void);
void own_threads_forget(void);

#endif
