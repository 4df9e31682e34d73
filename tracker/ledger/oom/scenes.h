/* Takes down how things stand at a failure, at a bounded cost however many there are. */
#ifndef TRACKER_LEDGER_OOM_SCENES_H
#define TRACKER_LEDGER_OOM_SCENES_H

#include "tracker/ledger/books/books.h"

/* Of the request in the failure's tries. `is_new` if it is the first of its record. */
struct scene scene_take(struct ledger *ledger, const struct failure *failure, bool is_new);
/* NULL if it was not taken, or has made way for others. */
const struct live_snapshot *scene_snapshot(const struct ledger *ledger, const struct scene *scene);

#endif
