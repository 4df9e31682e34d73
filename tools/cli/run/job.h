/* Starts a job and stands in for it: signals go to it, and its end becomes ours. */
#ifndef TOOLS_CLI_RUN_JOB_H
#define TOOLS_CLI_RUN_JOB_H

#include <signal.h>
#include <stdbool.h>

#include "tools/cli/run/signal_forwarder.h"

struct job {
    pid_t pid;
    int status; /* as from waitpid, once it has ended or failed to start */
    sigset_t held, inherited_mask;
    struct sigaction inherited_child_action;
    struct signal_forwarder forwarder;
};

/* From here on signals wait for job_await, so that none keeps us from cleaning up. */
void job_hold_signals(struct job *job);
/* False, with a message, if the program could not be started. */
bool job_start(struct job *job, char *const *command);
/* Passes signals on until the job ends (true) or `own_signal`, which may be 0, comes (false). */
bool job_await(struct job *job, int own_signal);
/* Dies by the signal that killed the job, or else returns its exit status. */
int job_mirror_end(const struct job *job);

#endif
