/* Where a search stops. The manual states these. */
#ifndef SHIM_HOLDERS_BOUNDS_H
#define SHIM_HOLDERS_BOUNDS_H

#include "tracker/base/os.h"

enum {
    MOST_OBJECTS = 3000000,
    MOST_REFERENCES = 8000000,
    MOST_IN_GRAPHS = 1000000 /* nodes, saved tensors and blocks, on top of the objects */
};

/* Since the search began. */
#define TIME_FOR_OBJECTS (2 * SECOND)
#define TIME_FOR_TENSORS (3 * SECOND)
#define TIME_FOR_NAMES (4 * SECOND)

/* Searches at new failures may take this long together, and one part in so many of the job's time.
 * So may those at repeated failures, and those at growth. */
#define TIME_FOR_SEARCHES SECOND
enum {
    SHARE_FOR_SEARCHES = 100
};

#define TIME_FOR_A_PASS_TO_END SECOND

#endif
