#include "tools/cli/run/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/fail.h"
#include "tracker/base/memory.h"
#include "tracker/base/receipts.h"

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

void job_hold_signals(struct job *job)
{
    /* A shell's job control must see us stop, and it stops and continues the whole group. */
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

    sigfillset(&job->held);
    for (size_t i = 0; i < COUNT_OF(job_control); i++)
        sigdelset(&job->held, job_control[i]);
    sigprocmask(SIG_BLOCK, &job->held, &job->inherited_mask);
    /* If it were ignored, the kernel would discard the job's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &job->inherited_child_action);
}

static _Noreturn void become(const struct job *job, char *const *command, pid_t parent, int errors)
{
    char pids[32];
    int error;

    snprintf(pids, sizeof pids, RECEIPTS_FORMAT, parent, getpid());
    setenv(RECEIPTS_VARIABLE, pids, 1);
    /* The only way to pass SIGKILL on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &job->inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, &job->inherited_mask, NULL);
    execvp(*command, command);
    error = errno;
    _exit(write(errors, &error, sizeof error) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
}

/* Returns 0 or an error number. */
static int spawn(struct job *job, char *const *command)
{
    pid_t parent = getpid();
    int ends[2], error = 0;

    if (pipe2(ends, O_CLOEXEC))
        return errno;
    job->pid = fork();
    if (!job->pid)
        become(job, command, parent, ends[1]);
    if (job->pid < 0)
        error = errno;
    close(ends[1]);
    if (!error && read(ends[0], &error, sizeof error) > 0)
        waitpid(job->pid, NULL, 0);
    close(ends[0]);
    return error;
}

bool job_start(struct job *job, char *const *command)
{
    int error = spawn(job, command);

    if (!error) {
        forwarder_start(&job->forwarder, job->pid);
        return true;
    }
    fail("cannot run '%s': %s", *command,
         error == ENOENT && !strchr(*command, '/') ? "command not found" : strerror(error));
    job->status = W_EXITCODE(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, 0);
    return false;
}

bool job_await(struct job *job, int own_signal)
{
    while (waitpid(job->pid, &job->status, WNOHANG) == 0) {
        uint64_t rest = forwarder_time_left(&job->forwarder);
        struct timespec span = {(time_t)(rest / SECOND), (long)(rest % SECOND)};
        siginfo_t info;
        int number = sigtimedwait(&job->held, &info, rest == FOREVER ? NULL : &span);

        if (number == own_signal && !is_receipt(&info, job->pid))
            return false;
        if (number > 0)
            forwarder_take(&job->forwarder, &info);
        else if (errno == EAGAIN)
            forwarder_pass_on(&job->forwarder);
    }
    forwarder_stop(&job->forwarder);
    return true;
}

int job_mirror_end(const struct job *job)
{
    int number = WTERMSIG(job->status);
    sigset_t only;

    if (WIFEXITED(job->status))
        return WEXITSTATUS(job->status);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the job's */
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return STATUS_SIGNALLED + number; /* a container's first process cannot signal itself */
}
