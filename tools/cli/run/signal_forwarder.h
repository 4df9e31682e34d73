/* Decides which of the signals that come to `memtrack run` the job has yet to get.
 *
 * A scheduler signals each process of a job, and a job that gets SIGTERM twice may give up its
 * checkpoint. So a signal waits for a moment, and is dropped on evidence that the job got it too.
 */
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
struct relay {
    pid_t job, witness;
    VECTOR(struct sending) sendings; /* oldest first */
};

/* All signals must be blocked. */
void relay_start(struct relay *relay, pid_t job);
/* Takes any signal that has come to the command. */
void relay_take(struct relay *relay, const siginfo_t *info);
/* How long until relay_pass_on has something to do; it may be FOREVER. */
uint64_t relay_rest(const struct relay *relay);
/* Call it when no signal is pending, as one may be evidence. */
void relay_pass_on(struct relay *relay);
void relay_stop(struct relay *relay);

#endif
