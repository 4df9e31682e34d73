#include "tracker/base/os.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracker/base/memory.h"

void futex_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout)
{
    struct timespec span = {(time_t)(timeout / SECOND), (long)(timeout % SECOND)};

    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout == FOREVER ? NULL : &span);
}

void futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void nap(uint64_t duration)
{
    _Atomic uint32_t never = 0;

    futex_wait(&never, 0, duration);
}

struct timeout timeout_of(uint64_t duration)
{
    return (struct timeout){duration, clock_now()};
}

bool timeout_remains(struct timeout *timeout)
{
    uint64_t now = clock_now(), passed = now - timeout->asked;

    if (passed > 2 * TIMEOUT_STEP)
        passed = 2 * TIMEOUT_STEP;
    timeout->asked = now;
    timeout->left -= passed < timeout->left ? passed : timeout->left;
    return timeout->left > 0;
}

void signal_guard_enter(struct signal_guard *signal_guard)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &signal_guard->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &signal_guard->cancellation);
}

void signal_guard_leave(const struct signal_guard *signal_guard)
{
    pthread_setcancelstate(signal_guard->cancellation, NULL);
    pthread_sigmask(SIG_SETMASK, &signal_guard->signals, NULL);
}

struct thread_work {
    void *(*run)(void *);
    void *argument;
    pthread_t *thread;
};

/* The count in the low half, and how often it has changed in the high. */
static _Atomic uint64_t census;
#define ONE_CHANGE (UINT64_C(1) << 32)

struct own_threads own_threads(void)
{
    uint64_t both = census;

    return (struct own_threads){(uint32_t)both, (uint32_t)(both >> 32)};
}

void own_threads_forget(void)
{
    census = 0;
}

static void *run_counted(void *memory)
{
    struct thread_work work = *(struct thread_work *)memory;
    void *result;

    memory_put(memory, sizeof work);
    census += ONE_CHANGE + 1;
    result = work.run(work.argument);
    census += ONE_CHANGE - 1;
    return result;
}

bool (*thread_guard)(bool (*start)(void *), void *argument);

static bool create(void *work)
{
    return !pthread_create(((struct thread_work *)work)->thread, NULL, run_counted, work);
}

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
    struct thread_work *work = memory_get(sizeof *work);
    struct signal_guard signal_guard;
    bool started;

    if (!work)
        return false;
    *work = (struct thread_work){run, argument, thread};
    signal_guard_enter(&signal_guard); /* the new thread inherits the mask */
    started = thread_guard ? thread_guard(create, work) : create(work);
    if (!started)
        memory_put(work, sizeof *work);
    if (started)
        pthread_setname_np(*thread, name);
    signal_guard_leave(&signal_guard);
    return started;
}
