/* Searches in a job that has not failed: for growth, for its optimizers' state, and on request. */
#ifndef SHIM_HOLDERS_WHILE_RUNNING_H
#define SHIM_HOLDERS_WHILE_RUNNING_H

#include <stdbool.h>

#include "tracker/events/holders.h"

/* On a thread of the job that is in no backward pass, under any lock. The search comes later, and
 * for growth only if the ledger bears that out. */
__attribute__((cold)) void holders_search_soon(enum search_reason reason);
/* On a thread that may wait for the GIL. False if there was no search. */
bool holders_search_now(void);
/* The same on a thread of ours, which is not to wait for long: the job may never let go of it. */
void holders_search_for_report(void);

#endif
