/* A free that the vendor refused. Summaries store the numbers of its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_BAD_FREE_BAD_FREE_H
#define TRACKER_ANALYSIS_FINDINGS_BAD_FREE_BAD_FREE_H

enum {
    BAD_FREE_ADDRESS = 0,
    BAD_FREE_SORT = 1,
    BAD_FREE_COUNT = 2
};

#endif
