/* The rounding: what a driver's pages take beyond the blocks in them.
 *
 * A page is taken while any live block touches it. Only a block's first and last page can have room
 * to spare, so the others are not kept, and a block of whole pages costs nothing. */
#ifndef TRACKER_LEDGER_PAGES_H
#define TRACKER_LEDGER_PAGES_H

#include "tracker/base/table.h"
#include "tracker/events/event.h"

#define DRIVER_PAGE (UINT64_C(2) << 20)

struct pages {
    bool are_known;      /* the vendor's are DRIVER_PAGE large, and none was lost count of */
    bool are_doubted;    /* the last sample was too low for them */
    uint64_t spare;      /* bytes */
    struct table filled; /* from a page's number to its bytes that blocks take */
};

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
