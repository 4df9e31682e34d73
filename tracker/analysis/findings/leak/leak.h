/* Blocks that were never freed. Summaries store the numbers of its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_LEAK_LEAK_H
#define TRACKER_ANALYSIS_FINDINGS_LEAK_LEAK_H

enum {
    LEAK_BLOCKS = 0,
    LEAK_REASON = 1
};

#endif
