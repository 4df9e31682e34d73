/* Building a model, or one pass through it, keeps more with every layer, as a leak does. PyTorch's
 * hook marks such tensors; in other frameworks only the names in a stack tell. */
#ifndef TRACKER_ANALYSIS_LAYER_LOOPS_H
#define TRACKER_ANALYSIS_LAYER_LOOPS_H

#include "tracker/ledger/books/books.h"

/* Was the pile made by such a loop, with next to no other work on its device? */
bool layer_loop_made(const struct catalog *catalog, const struct ledger *ledger, uint8_t device,
                     const struct pile *pile);

#endif
