/* One search of the job's objects, from the ledger's tensors to the events that say who holds them.
 */
#ifndef SHIM_HOLDERS_SEARCH_H
#define SHIM_HOLDERS_SEARCH_H

#include "shim/holders/reader.h"

struct search {
    enum search_reason reason;
    const char *error; /* whose frames have been unwound, or NULL */
    bool can_wait;     /* for a backward pass to end; if not, graphs are left out */
};

/* The framework whose objects can be searched now, or NULL. It needs no GIL. */
const struct object_reader *search_reader(void);
/* With the GIL, and a reader. False if this is no moment for it, and a later one may be. */
bool search_run(struct search search);

#endif
