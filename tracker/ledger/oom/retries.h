/* Tells a smaller try at a refused request from an unrelated one. It is the same thread's next
 * request, from the same function, for a fair part of the size. That is how frameworks size their
 * arenas and workspaces. */
#ifndef TRACKER_LEDGER_OOM_RETRIES_H
#define TRACKER_LEDGER_OOM_RETRIES_H

#include "tracker/ledger/books/books.h"

/* A request is a smaller try only within this many nanoseconds. */
#define LONGEST_RETRY UINT64_C(2000000000)

/* May its thread still make a smaller try? */
bool retries_may_follow(const struct ledger *ledger, const struct failure *failure);
/* Was a block with this stack made by the line that the failure's last try came from? */
bool retries_is_same_line(const struct ledger *ledger, const struct failure *failure,
                          uint32_t stack);
/* Each event is the next of the failure's streak: refused for the first, granted for the second. */
bool retries_step_down(const struct ledger *ledger, const struct failure *failure,
                       const struct event *event);
bool retries_fit(const struct ledger *ledger, const struct failure *failure,
                 const struct event *event);
/* For a request that fits: is it surely a loop's, and not the next of several buffers? */
bool retries_are_a_loop(const struct ledger *ledger, const struct failure *failure,
                        const struct event *event);
/* A search may give back its other buffers and get them again, smaller. If this granted request is
 * one of those, the hundredths that it has shrunk to; else 0. A scratch buffer of one size is not:
 * those calls are also a server's that fails one request and serves the next. */
double retries_ratio_beside(const struct ledger *ledger, const struct failure *failure,
                            const struct event *event);
/* Is this granted request the very one that an allocator was refused a segment for? */
bool retries_served(const struct ledger *ledger, const struct failure *failure,
                    const struct event *event);

#endif
