/* Judges whether the job has got past a failure. */
#ifndef TRACKER_LEDGER_OOM_PROGRESS_H
#define TRACKER_LEDGER_OOM_PROGRESS_H

#include "tracker/ledger/books/books.h"

/* What a handler may do on its way out: so many allocations and launches. */
enum {
    LITTLE_WORK = 32
};

/* With `granted` UNKNOWN. */
struct milestone progress_now(const struct ledger *ledger);
/* It reads every account. */
uint64_t progress_granted(const struct ledger *ledger);
/* The same for the stacks that end in the failure's own function. */
uint64_t progress_granted_alike(const struct ledger *ledger, const struct failure *failure);
/* A job may go on for a while with arrays that hold an error in place of a value. Has it shown that
 * it is not doing so? */
bool progress_rules_out_deferred_error(const struct ledger *ledger, const struct failure *failure);
/* Has a step ended since? */
bool progress_has_stepped(const struct ledger *ledger, const struct milestone *since);
/* Of its latest refusal. `ended_well` is the time at which the job did, or 0. */
bool progress_got_past(const struct ledger *ledger, const struct failure *failure,
                       uint64_t ended_well);

#endif
