/* The rounding: what a driver's pages take beyond the blocks in them.
 *
 * A page is taken while any live block touches it. Only a block's first and last page can have room
 * to spare, so the others are not kept, and a block of whole pages costs nothing. */
#ifndef TRACKER_LEDGER_BOOKS_DRIVER_PAGES_H
#define TRACKER_LEDGER_BOOKS_DRIVER_PAGES_H

#include "tracker/base/table.h"

/* Measured, not asked of the driver. A page that it shares with us counts as the job's. */
#define DRIVER_PAGE (UINT64_C(2) << 20)

struct pages {
    bool are_known;      /* the vendor's are DRIVER_PAGE large, and none was lost count of */
    bool are_doubted;    /* the last sample was too low for them */
    uint64_t spare;      /* bytes */
    struct table filled; /* from a page's number to its bytes that blocks take */
};

#endif
