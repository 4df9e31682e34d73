#include "shim/process/signals/fatal.h"

#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "shim/core/fork.h"
#include "shim/core/session.h"
#include "shim/process/signals/dispositions.h"
#include "shim/process/signals/idle_worker.h"
#include "shim/process/signals/stuck_threads.h"
#include "tracker/base/fatal_signals.h"
#include "tracker/base/memory.h"
#include "tracker/base/os.h"

#define REPORT_TIMEOUT (2 * SECOND)

static void (*_Atomic ask_for_report)(void);
static _Atomic uint32_t released;
static int taken_over;        /* from a thread that is stuck */
static _Atomic pid_t watched; /* a child of vfork or clone has the handlers, but not the thread */

static bool is_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

/* The first process of a namespace dies only of a fault that the kernel raises. */
static bool is_init(void)
{
    return getpid() == 1;
}

static void await_report(int number, const siginfo_t *info)
{
    int none = 0;

    if (watched != getpid())
        return;
    if (number == SIGTERM && info && info->si_code == SI_USER &&
        idle_worker_is_dismissed(info->si_pid))
        number |= SIGNAL_TO_IDLE_WORKER;
    atomic_compare_exchange_strong(&session.fatal_signal, &none, number);
    session.reporter.is_dying = true;
    ask_for_report();
    for (struct timeout timeout = timeout_of(REPORT_TIMEOUT);
         !released && timeout_remains(&timeout);)
        futex_wait(&released, false, TIMEOUT_STEP);
}

/* The same signal comes again as the handler returns, so a core shows the place and the cause. */
static void send_again(int number, siginfo_t *info, ucontext_t *context)
{
    sigfillset(&context->uc_sigmask);
    sigdelset(&context->uc_sigmask, number);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info))
        raise(number);
}

/* The host's handler that called ours has the signal blocked, and may never return. */
static void raise_now(int number)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void die(int number, siginfo_t *info, void *context)
{
    if (is_init() && !(is_fault(number) && info && info->si_code > 0))
        return;
    await_report(number, info);
    dispositions_give_back(number);
    if (is_init())
        return; /* to the instruction, which faults again */
    if (info)
        send_again(number, info, context);
    else
        raise_now(number);
}

/* This stands for the default action, whoever calls it. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;

    die(number, has_details(number, info) && dispositions_is_ours(number) ? info : NULL, context);
    errno = saved;
}

void fatal_start(void (*wake_timer)(void))
{
#define X(name) name,
    static const int signals[] = {FATAL_SIGNALS(X)};
#undef X

    ask_for_report = wake_timer;
    idle_worker_prepare();
    watched = getpid();
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (!is_init() || is_fault(signals[i]))
            dispositions_take(signals[i], on_signal);
    }
}

void fatal_look_for_stuck(void)
{
    int none = 0;

    if (watched && (taken_over = stuck_threads_take_signal())) {
        atomic_compare_exchange_strong(&session.fatal_signal, &none, taken_over);
        session.reporter.is_dying = true;
    }
}

void fatal_release(void)
{
    if (taken_over) {
        dispositions_give_back(taken_over);
        raise_now(taken_over);
    }
    released = true;
    futex_wake(&released);
}

void fatal_let_signal_win(void)
{
    for (struct timeout timeout = timeout_of(2 * REPORT_TIMEOUT);
         session.fatal_signal && watched == getpid() && timeout_remains(&timeout);)
        nap(TIMEOUT_STEP);
}

void fatal_suspend(void)
{
    if (watched == getpid())
        dispositions_give_all_back();
    fatal_let_signal_win();
}

void fatal_resume(void)
{
    if (watched == getpid())
        fatal_start(ask_for_report);
}

static void forget_signal(void)
{
    watched = taken_over = 0;
    released = false;
}
AFTER_FORK(forget_signal);
