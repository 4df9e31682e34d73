#include "shim/process/signals/receipts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/core/at_load.h"
#include "tracker/base/receipts.h"

AT_LOAD static pid_t command, first_process;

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
