/* Building a model layer by layer keeps more in every round, as a leak does. PyTorch's hook marks
 * such tensors; in other frameworks only the names in a stack tell. */
#ifndef TRACKER_ANALYSIS_SETUP_LOOPS_H
#define TRACKER_ANALYSIS_SETUP_LOOPS_H

#include "tracker/ledger/books/books.h"

/* Was the pile made in setting up, with next to no other work on its device? */
bool setup_made_pile(const struct catalog *catalog, const struct ledger *ledger, uint8_t device,
                     const struct pile *pile);

#endif
