#include "tools/cli/run/signal_forwarder.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracker/base/receipts.h"

#define GRACE (250 * MILLISECOND)

enum {
    BY_COMMAND = 1,
    BY_JOB = 2,
    BY_CANARY = 4
};

/* It dies of what is sent to the whole group or cgroup, and so speaks for a job that can give no
 * receipt, such as a static program. It is another program, so that `pkill memtrack` spares it. */
static void start_canary(struct signal_forwarder *forwarder)
{
    pid_t parent = getpid();
    sigset_t none;

    forwarder->canary = fork();
    if (forwarder->canary)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Unlike 0, a limit of 1 also keeps a core from a crash reporter's pipe. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (getppid() == parent)
        execle("/bin/sleep", "sleep", "999999999", (char *)NULL, (char *[]){NULL});
    _exit(0);
}

void forwarder_start(struct signal_forwarder *forwarder, pid_t job)
{
    forwarder->job = job;
    start_canary(forwarder);
}

/* Joins the oldest sending that `who` has not seen yet, or else is a new one. */
static struct sending *see(struct signal_forwarder *forwarder, int number, unsigned who)
{
    vector_each (sending, &forwarder->sendings) {
        if (sending->number == number && !(sending->seen_by & who)) {
            sending->seen_by |= who;
            return sending;
        }
    }
    if (!vector_push(&forwarder->sendings,
                     (struct sending){number, who, .due = clock_now() + GRACE}))
        return NULL;
    return &forwarder->sendings.items[forwarder->sendings.count - 1];
}

static bool shares_our_group(const struct signal_forwarder *forwarder)
{
    return getpgid(forwarder->job) == getpgrp();
}

static void check_canary(struct signal_forwarder *forwarder)
{
    int status;

    if (forwarder->canary <= 0 || waitpid(forwarder->canary, &status, WNOHANG) <= 0)
        return;
    forwarder->canary = 0;
    if (!WIFSIGNALED(status))
        return;
    start_canary(forwarder);
    if (!shares_our_group(forwarder))
        return;
    see(forwarder, WTERMSIG(status), BY_CANARY);
    /* `timeout` signals its child and then the group, so fast that a job would take them as one. */
    vector_each (sending, &forwarder->sendings) {
        if (sending->number == WTERMSIG(status))
            sending->seen_by |= BY_CANARY;
    }
}

/* A terminal signals its whole foreground group, but tells only the session's leader that it has
 * hung up. What the job itself sent is not sent back. */
static bool may_need_passing_on(const struct signal_forwarder *forwarder, const siginfo_t *info)
{
    if (info->si_code != SI_KERNEL)
        return info->si_pid != forwarder->job && info->si_pid != getpid();
    return !shares_our_group(forwarder) || info->si_signo == SIGALRM ||
           (info->si_signo == SIGHUP && getsid(0) == getpid());
}

void forwarder_take(struct signal_forwarder *forwarder, const siginfo_t *info)
{
    struct sending *sending;

    if (info->si_signo == SIGCHLD) {
        check_canary(forwarder);
    } else if (is_receipt(info, forwarder->job)) {
        see(forwarder, info->si_value.sival_int, BY_JOB);
    } else if (!may_need_passing_on(forwarder, info)) {
        see(forwarder, info->si_signo, BY_COMMAND | BY_JOB);
    } else if ((sending = see(forwarder, info->si_signo, BY_COMMAND))) {
        sending->has_value = info->si_code == SI_QUEUE;
        sending->value = info->si_value;
    } else {
        kill(forwarder->job, info->si_signo);
    }
}

uint64_t forwarder_time_left(const struct signal_forwarder *forwarder)
{
    uint64_t now = clock_now();

    if (!forwarder->sendings.count)
        return FOREVER;
    return forwarder->sendings.items->due > now ? forwarder->sendings.items->due - now : 0;
}

void forwarder_pass_on(struct signal_forwarder *forwarder)
{
    struct sending *oldest = forwarder->sendings.items;

    if (forwarder_time_left(forwarder))
        return;
    if (oldest->seen_by == BY_COMMAND && oldest->has_value)
        sigqueue(forwarder->job, oldest->number, oldest->value);
    else if (oldest->seen_by == BY_COMMAND)
        kill(forwarder->job, oldest->number);
    memmove(oldest, oldest + 1, --forwarder->sendings.count * sizeof *oldest);
}

void forwarder_stop(struct signal_forwarder *forwarder)
{
    if (forwarder->canary > 0 && !kill(forwarder->canary, SIGKILL))
        waitpid(forwarder->canary, NULL, 0);
    vector_free(&forwarder->sendings);
}
