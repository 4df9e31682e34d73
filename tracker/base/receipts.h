/* How a job's first process tells `memtrack run` of a signal that came straight to it, so that the
 * command does not pass its own copy on as well. */
#ifndef TRACKER_BASE_RECEIPTS_H
#define TRACKER_BASE_RECEIPTS_H

#include <signal.h>
#include <stdbool.h>

/* The command's pid and the first process's. Descendants inherit it, and find that it is not
 * theirs.
 */
#define RECEIPTS_VARIABLE "_MEMTRACK_RUN"
#define RECEIPTS_FORMAT "%d:%d"

/* Queued to the command, with the signal's number as its value. Emulators keep the last few. */
#define RECEIPT_SIGNAL (SIGRTMAX - 5)

static inline bool is_receipt(const siginfo_t *info, pid_t first_process)
{
    return info->si_signo == RECEIPT_SIGNAL && info->si_code == SI_QUEUE &&
           info->si_pid == first_process;
}

#endif
