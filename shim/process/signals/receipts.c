#include "shim/process/signals/receipts.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "shim/process/signals/dispositions.h"
#include "tracker/base/receipts.h"

/* A wrapper calls the same handler for ever, so one that the host has saved stays right. The first
 * half are for handlers that were set with SA_SIGINFO. */
#define EIGHT(X, tens) \
    X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7)
#define EACH_WRAPPER(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)

enum {
    WRAPPERS = 32
};

AT_LOAD static pid_t command, first_process;
static signal_handler *_Atomic handlers[WRAPPERS];

bool receipts_start(void)
{
    const char *given = secure_getenv(RECEIPTS_VARIABLE);
    char own[32];

    if (!given)
        return false;
    snprintf(own, sizeof own, RECEIPTS_FORMAT, getppid(), getpid());
    if (strcmp(given, own) != 0)
        return false;
    command = getppid();
    first_process = getpid();
    return true;
}

bool receipts_are_due(int number)
{
    /* No scheduler sends these, and runtimes and profilers take them by the thousand. */
    static const int own_affairs[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,   SIGTRAP,
                                      SIGSYS,  SIGCHLD, SIGPROF, SIGVTALRM};

    if (!command)
        return false;
    for (size_t i = 0; i < sizeof own_affairs / sizeof *own_affairs; i++) {
        if (number == own_affairs[i])
            return false;
    }
    return first_process == getpid();
}

/* By a process, and not by the kernel or a timer. */
static bool is_sent(const siginfo_t *info)
{
    return info->si_code == SI_USER || info->si_code == SI_QUEUE || info->si_code == SI_TKILL;
}

void receipts_send(const siginfo_t *info)
{
    int saved = errno;

    if (is_sent(info) && info->si_pid != command && info->si_pid != first_process &&
        receipts_are_due(info->si_signo) && getppid() == command)
        sigqueue(command, RECEIPT_SIGNAL, (union sigval){.sival_int = info->si_signo});
    errno = saved;
}

__attribute__((noinline)) static void acknowledge(int number, const siginfo_t *info)
{
    dispositions_take_again(number);
    if (has_details(number, info))
        receipts_send(info);
}

#define X(octal)                                                            \
    static void wrapper_##octal(int number, siginfo_t *info, void *context) \
    {                                                                       \
        acknowledge(number, info);                                          \
        handlers[octal](number, info, context);                             \
    }
EACH_WRAPPER(X)
#undef X

#define X(octal) wrapper_##octal,
static signal_handler *const wrappers[WRAPPERS] = {EACH_WRAPPER(X)};
#undef X

static int index_of_wrapper(const struct sigaction *action)
{
    for (int i = 0; i < WRAPPERS; i++) {
        if (action->sa_sigaction == wrappers[i])
            return i;
    }
    return -1;
}

bool receipts_wrap(struct sigaction *action)
{
    int first = action->sa_flags & SA_SIGINFO ? 0 : WRAPPERS / 2;

    if (index_of_wrapper(action) >= 0)
        return false;
    for (int i = first; i < first + WRAPPERS / 2; i++) {
        signal_handler *found = NULL;

        if (atomic_compare_exchange_strong(&handlers[i], &found, action->sa_sigaction) ||
            found == action->sa_sigaction) {
            action->sa_sigaction = wrappers[i];
            action->sa_flags |= SA_SIGINFO;
            return true;
        }
    }
    return false;
}

void receipts_unwrap(struct sigaction *action)
{
    int index = index_of_wrapper(action);

    if (index >= 0)
        action->sa_sigaction = handlers[index];
    if (index >= WRAPPERS / 2)
        action->sa_flags &= ~SA_SIGINFO;
}
