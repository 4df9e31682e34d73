/* A failure at which enough was cached, but in no piece that fitted. Its facts are OOM_REQUEST,
 * OOM_LARGEST_PIECE, OOM_OUTCOME and this. */
#ifndef TRACKER_ANALYSIS_FINDINGS_FRAGMENTATION_FRAGMENTATION_H
#define TRACKER_ANALYSIS_FINDINGS_FRAGMENTATION_FRAGMENTATION_H

#include "tracker/analysis/findings/oom/oom.h"

enum {
    FRAGMENTATION_IS_EXPANDABLE = 6
};

#endif
