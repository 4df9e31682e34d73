/* Keeps the searches that nobody asked for to a small part of a job's time. */
#ifndef SHIM_HOLDERS_ALLOWANCE_H
#define SHIM_HOLDERS_ALLOWANCE_H

#include "shim/core/setup.h"
#include "shim/holders/bounds.h"
#include "shim/holders/search.h"

/* It starts as all zeros. */
struct allowance {
    _Atomic uint64_t paid_off; /* the job's time at which all that was spent is earned again */
};

/* Runs a search if there is time for one. False if a later moment would do better. */
static inline bool allowance_spend(struct allowance *allowance, struct search search)
{
    uint64_t began = process_time(), paid_off = allowance->paid_off;
    bool is_done;

    if (paid_off > began + SHARE_FOR_SEARCHES * TIME_FOR_SEARCHES)
        return true;
    is_done = search_run(search);
    allowance->paid_off =
        (paid_off > began ? paid_off : began) + SHARE_FOR_SEARCHES * (process_time() - began);
    return is_done;
}

#endif
