/* Counts the room that blocks leave in the driver's pages. */
#ifndef TRACKER_LEDGER_TOTALS_DRIVER_PAGES_H
#define TRACKER_LEDGER_TOTALS_DRIVER_PAGES_H

#include "tracker/base/registry.h"
#include "tracker/events/event.h"
#include "tracker/ledger/books/driver_pages.h"

/* The names of the backends whose driver takes memory in pages of DRIVER_PAGE. A trace does not
 * say, so each is registered in shim/vendors/NAME/page_size.c, which the command links too. */
REGISTRY(const char *const, paged_backends);

bool pages_are_known_for(const char *backend);

/* Pools, graphs and handles are given whole pages, so theirs are in reserved already. Managed
 * memory need not be resident, and an array has no address. */
static inline bool pages_may_have_room(const struct pages *pages, const struct event *event)
{
    return (event->address | event->size) % DRIVER_PAGE && pages->are_known && event->size &&
           event->type == EVENT_ALLOC && event->kind == KIND_DEVICE &&
           !(event->flags & (FLAG_IN_POOL | FLAG_HANDLE));
}

/* `sign` is 1 for a block that has come, and -1 for one that has gone. */
void pages_move(struct pages *pages, uint64_t address, uint64_t size, int sign);

#endif
