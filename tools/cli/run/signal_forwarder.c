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
    BY_WITNESS = 4
};

/* It dies of what is sent to the whole group or cgroup, and so speaks for a job that can give no
 * receipt, such as a static program. It is another program, so that `pkill memtrack` spares it. */
static void start_witness(struct relay *relay)
{
    pid_t parent = getpid();
    sigset_t none;

    relay->witness = fork();
    if (relay->witness)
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

void relay_start(struct relay *relay, pid_t job)
{
    relay->job = job;
    start_witness(relay);
}

/* Joins the oldest sending that `who` has not seen yet, or else is a new one. */
static struct sending *see(struct relay *relay, int number, unsigned who)
{
    vector_each (sending, &relay->sendings) {
        if (sending->number == number && !(sending->seen_by & who)) {
            sending->seen_by |= who;
            return sending;
        }
    }
    if (!vector_push(&relay->sendings, (struct sending){number, who, .due = clock_now() + GRACE}))
        return NULL;
    return &relay->sendings.items[relay->sendings.count - 1];
}

static bool shares_our_group(const struct relay *relay)
{
    return getpgid(relay->job) == getpgrp();
}

static void hear_witness(struct relay *relay)
{
    int status;

    if (relay->witness <= 0 || waitpid(relay->witness, &status, WNOHANG) <= 0)
        return;
    relay->witness = 0;
    if (!WIFSIGNALED(status))
        return;
    start_witness(relay);
    if (!shares_our_group(relay))
        return;
    see(relay, WTERMSIG(status), BY_WITNESS);
    /* `timeout` signals its child and then the group, so fast that a job would take them as one. */
    vector_each (sending, &relay->sendings) {
        if (sending->number == WTERMSIG(status))
            sending->seen_by |= BY_WITNESS;
    }
}

/* A terminal signals its whole foreground group, but tells only the session's leader that it has
 * hung up. What the job itself sent is not sent back. */
static bool may_need_passing_on(const struct relay *relay, const siginfo_t *info)
{
    if (info->si_code != SI_KERNEL)
        return info->si_pid != relay->job && info->si_pid != getpid();
    return !shares_our_group(relay) || info->si_signo == SIGALRM ||
           (info->si_signo == SIGHUP && getsid(0) == getpid());
}

void relay_take(struct relay *relay, const siginfo_t *info)
{
    struct sending *sending;

    if (info->si_signo == SIGCHLD) {
        hear_witness(relay);
    } else if (is_receipt(info, relay->job)) {
        see(relay, info->si_value.sival_int, BY_JOB);
    } else if (!may_need_passing_on(relay, info)) {
        see(relay, info->si_signo, BY_COMMAND | BY_JOB);
    } else if ((sending = see(relay, info->si_signo, BY_COMMAND))) {
        sending->has_value = info->si_code == SI_QUEUE;
        sending->value = info->si_value;
    } else {
        kill(relay->job, info->si_signo);
    }
}

uint64_t relay_rest(const struct relay *relay)
{
    uint64_t now = clock_now();

    if (!relay->sendings.count)
        return FOREVER;
    return relay->sendings.items->due > now ? relay->sendings.items->due - now : 0;
}

void relay_pass_on(struct relay *relay)
{
    struct sending *oldest = relay->sendings.items;

    if (relay_rest(relay))
        return;
    if (oldest->seen_by == BY_COMMAND && oldest->has_value)
        sigqueue(relay->job, oldest->number, oldest->value);
    else if (oldest->seen_by == BY_COMMAND)
        kill(relay->job, oldest->number);
    memmove(oldest, oldest + 1, --relay->sendings.count * sizeof *oldest);
}

void relay_stop(struct relay *relay)
{
    if (relay->witness > 0 && !kill(relay->witness, SIGKILL))
        waitpid(relay->witness, NULL, 0);
    vector_free(&relay->sendings);
}
