/* A failure at which enough was cached, but in no piece that fitted. It has the facts of an oom,
 * with this in place of the count. */
#ifndef TRACKER_ANALYSIS_FINDINGS_FRAGMENTATION_FRAGMENTATION_H
#define TRACKER_ANALYSIS_FINDINGS_FRAGMENTATION_FRAGMENTATION_H

#include "tracker/analysis/findings/oom/oom.h"

enum {
    FRAGMENTATION_IS_EXPANDABLE = 6
};

#endif
