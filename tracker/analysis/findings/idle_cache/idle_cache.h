/* Reserved stood far above what was ever in use. Summaries store the numbers in this file. */
#ifndef TRACKER_ANALYSIS_FINDINGS_IDLE_CACHE_IDLE_CACHE_H
#define TRACKER_ANALYSIS_FINDINGS_IDLE_CACHE_IDLE_CACHE_H

enum {
    IDLE_RESERVED = 0,
    IDLE_CURE = 1,  /* enum cure */
    IDLE_SAVES = 2, /* bytes of the peak of reserved */
    IDLE_GRAPHS = 3,
    IDLE_MAY_SAVE_LESS = 4
};

/* Each cure belongs to one reason. */
enum cure {
    CURE_UNKNOWN = 0,
    CURE_EXPAND = 1,
    CURE_RELEASE = 2,
    CURE_ONE_STREAM = 3,
    CURE_ONE_STREAM_AND_EXPAND = 4,
    CURE_SHARE_POOL = 5,
    CURE_REORDER = 6,
    CURES = 7
};

#endif
