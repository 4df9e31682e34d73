/* Searches when a call has run out of memory. */
#ifndef SHIM_HOLDERS_AT_FAILURE_H
#define SHIM_HOLDERS_AT_FAILURE_H

/* After any refusal, on any thread and under any lock. It only lays the hooks. */
void holders_expect_failure(void);
/* For a framework that is about to raise its error. The alert waits for the search, if one comes.
 */
void holders_search_and_alert(void);
/* The next failure is searched however many were before it, and even if it only repeats the last: a
 * notebook's user may have let go of a name since. */
void holders_begin_cell(void);

#endif
