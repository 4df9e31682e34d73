/* Decides which of the signals that come to `memtrack run` the job has yet to get.
 *
 * A scheduler signals each process of a job, and a job that gets SIGTERM twice may give up its
 * checkpoint. So a signal waits for a moment, and is dropped on evidence that the job got it too.
 * The evidence is a receipt from the library in the first process, the death of a canary in the
 * job's group, or that the terminal sent it. */
#ifndef TOOLS_CLI_RUN_SIGNAL_FORWARDER_H
#define TOOLS_CLI_RUN_SIGNAL_FORWARDER_H

#include <signal.h>

#include "tracker/base/memory.h"
#include "tracker/base/os.h"

/* One sending of a signal, however many processes it went to. */
struct sending {
    int number;
    unsigned seen_by;
    uint64_t due;
    bool has_value;
    union sigval value;
};

/* Starts as all zeros. */
struct signal_forwarder {
    pid_t job;
    pid_t canary; /* an idle child, whose death shows that a signal went to the whole group */
    VECTOR(struct sending) sendings; /* oldest first */
};

/* All signals must be blocked. */
void forwarder_start(struct signal_forwarder *forwarder, pid_t job);
/* Takes any signal that has come to the command. */
void forwarder_take(struct signal_forwarder *forwarder, const siginfo_t *info);
/* How long until forwarder_pass_on has something to do; it may be FOREVER. */
uint64_t forwarder_time_left(const struct signal_forwarder *forwarder);
/* Call it when no signal is pending, as one may be evidence. */
void forwarder_pass_on(struct signal_forwarder *forwarder);
void forwarder_stop(struct signal_forwarder *forwarder);

#endif
