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

struct patience patience_of(uint64_t duration)
{
    return (struct patience){duration, clock_now()};
}

bool patience_remains(struct patience *patience)
{
    uint64_t now = clock_now(), passed = now - patience->asked;

    if (passed > 2 * PATIENCE_STEP)
        passed = 2 * PATIENCE_STEP;
    patience->asked = now;
    patience->left -= passed < patience->left ? passed : patience->left;
    return patience->left > 0;
}

void shelter_enter(struct shelter *shelter)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &shelter->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter->cancellation);
}

void shelter_leave(const struct shelter *shelter)
{
    pthread_setcancelstate(shelter->cancellation, NULL);
    pthread_sigmask(SIG_SETMASK, &shelter->signals, NULL);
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
    struct shelter shelter;
    bool started;

    if (!work)
        return false;
    *work = (struct thread_work){run, argument, thread};
    shelter_enter(&shelter); /* the new thread inherits the mask */
    started = thread_guard ? thread_guard(create, work) : create(work);
    if (!started)
        memory_put(work, sizeof *work);
    if (started)
        pthread_setname_np(*thread, name);
    shelter_leave(&shelter);
    return started;
}
