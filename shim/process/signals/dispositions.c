#include "shim/process/signals/dispositions.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/loader/libc.h"
#include "shim/process/signals/receipts.h"
#include "tracker/base/fatal_signals.h"

enum {
    ROOMY_STACK = 8 << 10 /* for the kernel's frame and our handler's */
};

static signal_handler *_Atomic ours;
static _Atomic pid_t owner;
static _Atomic bool has_cramped_stack;
static struct {
    _Atomic bool is_taken;
    struct sigaction shown; /* the default as it was found, with its flags and mask */
} signals[STANDARD_SIGNALS];

static int next_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return NEXT(sigaction)(number, action, old);
}

static bool is_ours(const struct sigaction *action)
{
    return ours && action->sa_sigaction == ours;
}

static void replace(int number, const struct sigaction *found, const struct sigaction *action)
{
    struct sigaction old;

    /* Another thread may have set an action just now. */
    if (!next_sigaction(number, action, &old) && old.sa_handler != found->sa_handler)
        next_sigaction(number, &old, NULL);
}

static bool is_taken(int number)
{
    return number < STANDARD_SIGNALS && signals[number].is_taken && owner == getpid();
}

static void replace_default(int number)
{
    struct sigaction found, action = {.sa_sigaction = ours, .sa_flags = SA_SIGINFO | SA_RESTART};

    if (!is_taken(number) || next_sigaction(number, NULL, &found))
        return;
    if (found.sa_handler == SIG_DFL)
        signals[number].shown = found;
    else if (!is_ours(&found))
        return;
    sigfillset(&action.sa_mask);
    action.sa_flags |= has_cramped_stack ? 0 : SA_ONSTACK;
    replace(number, &found, &action);
}

/* With SA_RESETHAND the kernel has just put the default back. */
static void before_hosts_handler(int number, const siginfo_t *info)
{
    int saved = errno;

    replace_default(number);
    errno = saved;
    if (has_details(number, info))
        receipts_send(info);
}

static void wrap_handler(int number)
{
    struct sigaction found, action;
    int saved = errno;

    if ((receipts_are_due(number) || is_taken(number)) && !next_sigaction(number, NULL, &found) &&
        (receipts_are_due(number) || found.sa_flags & SA_RESETHAND) &&
        found.sa_handler != SIG_DFL && found.sa_handler != SIG_IGN && !is_ours(&found)) {
        action = found;
        if (handler_wrap(&action, before_hosts_handler))
            replace(number, &found, &action);
    }
    errno = saved;
}

static void host_has_set(int number, sighandler_t handler)
{
    if (handler == SIG_DFL)
        replace_default(number);
    else
        wrap_handler(number);
}

static void show_as_set(int number, struct sigaction *action)
{
    if (number < STANDARD_SIGNALS && is_ours(action))
        *action = signals[number].shown;
    else
        handler_unwrap(action);
}

void dispositions_prepare(void)
{
    if (!receipts_start())
        return;
    /* Other constructors have run before ours. */
    for (int number = 1; number < NSIG; number++)
        wrap_handler(number);
}

void dispositions_take(int number, signal_handler *handler)
{
    ours = handler;
    owner = getpid();
    signals[number].is_taken = true;
    replace_default(number);
    wrap_handler(number);
}

void dispositions_give_back(int number)
{
    if (owner == getpid())
        signals[number].is_taken = false;
    next_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

bool dispositions_is_ours(int number)
{
    struct sigaction action;

    return !next_sigaction(number, NULL, &action) && is_ours(&action) &&
           action.sa_flags & SA_SIGINFO;
}

void dispositions_give_all_back(void)
{
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        if (atomic_exchange(&signals[number].is_taken, false) && dispositions_is_ours(number))
            next_sigaction(number, &signals[number].shown, NULL);
    }
}
AFTER_FORK(dispositions_give_all_back);

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    sighandler_t handler = action ? action->sa_handler : SIG_ERR; /* `old` may be the same */
    int result = next_sigaction(number, action, old);

    if (!result && old)
        show_as_set(number, old);
    if (!result && action)
        host_has_set(number, handler);
    return result;
}

static sighandler_t set_handler(enum libc_function setter, int number, sighandler_t handler)
{
    struct sigaction old = {.sa_handler =
                                ((__typeof__(signal) *)libc_next(setter))(number, handler)};

    if (old.sa_handler == SIG_ERR)
        return SIG_ERR;
    show_as_set(number, &old);
    host_has_set(number, handler);
    return old.sa_handler;
}

#define EXPORT_SETTER(name, setter)                            \
    EXPORT sighandler_t name(int number, sighandler_t handler) \
    {                                                          \
        return set_handler(setter, number, handler);           \
    }
EXPORT_SETTER(signal, LIBC_signal)
EXPORT_SETTER(bsd_signal, LIBC_signal)
EXPORT_SETTER(ssignal, LIBC_signal)
EXPORT_SETTER(sysv_signal, LIBC___sysv_signal)
EXPORT_SETTER(__sysv_signal,
              LIBC___sysv_signal) /* `signal`, in a program compiled as strict ISO C */
EXPORT_SETTER(sigset, LIBC_sigset)

/* Our handler prefers the alternate stack, since the thread's own may be full or tiny, as Go's are.
 * On one that is too small it would turn any signal into a crash. */
EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    int result = NEXT(sigaltstack)(stack, old);

    if (!result && stack && !(stack->ss_flags & SS_DISABLE) && stack->ss_size < ROOMY_STACK &&
        !atomic_exchange(&has_cramped_stack, true)) {
        for (int number = 1; number < STANDARD_SIGNALS; number++)
            replace_default(number);
    }
    return result;
}

static int waited(int number, const siginfo_t *info)
{
    if (number > 0)
        receipts_send(info);
    return number;
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own;

    info = info ? info : &own;
    return waited(NEXT(sigtimedwait)(set, info, timeout), info);
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    siginfo_t own;

    info = info ? info : &own;
    return waited(NEXT(sigwaitinfo)(set, info), info);
}

/* libc's does not say who sent the signal. */
EXPORT int sigwait(const sigset_t *set, int *number)
{
    siginfo_t info;
    int result;

    if (!receipts_are_due(SIGTERM))
        return NEXT(sigwait)(set, number);
    do
        result = NEXT(sigwaitinfo)(set, &info);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return errno;
    *number = waited(result, &info);
    return 0;
}
