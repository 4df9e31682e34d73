/* A failure at which a free piece fitted, but was out of the request's reach. Its facts are
 * OOM_REQUEST, OOM_OUTCOME and this. */
#ifndef TRACKER_ANALYSIS_FINDINGS_STRANDED_STRANDED_H
#define TRACKER_ANALYSIS_FINDINGS_STRANDED_STRANDED_H

#include "tracker/analysis/findings/oom/oom.h"

enum {
    STRANDED_REASON = 6 /* enum stranding */
};

#endif
