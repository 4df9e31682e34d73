/* Tells growth from a healthy job's way of working. A site grows if it keeps more, round after
 * round, for as long as the job goes round. If the job works on and the site does not rise, then it
 * was loading, or filling a buffer. */
#ifndef TRACKER_LEDGER_GROWTH_RISES_H
#define TRACKER_LEDGER_GROWTH_RISES_H

#include "tracker/ledger/books/books.h"
#include "tracker/ledger/books/piles.h"

struct rise {
    struct pile pile;
    const struct stretch *stretch;
    uint64_t gain, span;  /* so many bytes in so many steps if it is stepwise, or rounds */
    uint64_t peak_before; /* as in its watch */
    uint32_t account;
    bool has_risen_before;
};

struct rises {
    VECTOR(struct rise) rows; /* largest first */
    bool is_incomplete;
};

/* Of any size. Fewer rounds are asked of one that was rising when the device ran out of memory, at
 * the time `ran_out`, which is 0 if it never did. */
struct rises rises_find(const struct ledger *ledger, uint8_t device, uint64_t now,
                        uint64_t ran_out);

/* Just under 1% of the device. */
static inline uint64_t bytes_that_matter(const struct device *device)
{
    return device->capacity ? device->capacity / 128 : UINT64_C(64) << 20;
}

#endif
