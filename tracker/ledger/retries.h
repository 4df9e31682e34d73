/* Tells a smaller try at a refused request from an unrelated one. It is the same thread's next
 * request, from the same function, for a fair part of the size. */
#ifndef TRACKER_LEDGER_RETRIES_H
#define TRACKER_LEDGER_RETRIES_H

#include "tracker/ledger.h"

/* A request from another line is a retry only within this many nanoseconds. */
#define LONGEST_RETRY UINT64_C(2000000000)

/* Each event is the next of the failure's streak: refused for the first, granted for the second. */
bool retries_step_down(const struct ledger *ledger, const struct failure *failure,
                       const struct event *event);
bool retries_fit(const struct ledger *ledger, const struct failure *failure,
                 const struct event *event);
/* Is this granted request the very one that an allocator was refused a segment for? */
bool retries_served(const struct ledger *ledger, const struct failure *failure,
                    const struct event *event);

#endif
