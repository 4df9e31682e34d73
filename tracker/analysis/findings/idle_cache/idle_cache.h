/* Reserved stood far above what was ever in use. Summaries store the numbers in this file. */
#ifndef TRACKER_ANALYSIS_FINDINGS_IDLE_CACHE_IDLE_CACHE_H
#define TRACKER_ANALYSIS_FINDINGS_IDLE_CACHE_IDLE_CACHE_H

#include "tracker/analysis/cures.h"

enum {
    IDLE_RESERVED = 0,
    IDLE_CURE = 1,  /* enum cure */
    IDLE_SAVES = 2, /* bytes of the peak of reserved */
    IDLE_GRAPHS = 3,
    IDLE_MAY_SAVE_LESS = 4
};

#endif
