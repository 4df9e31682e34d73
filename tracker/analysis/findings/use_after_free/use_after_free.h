/* A freed buffer that the device may still have used. Summaries store the numbers of its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_USE_AFTER_FREE_USE_AFTER_FREE_H
#define TRACKER_ANALYSIS_FINDINGS_USE_AFTER_FREE_USE_AFTER_FREE_H

enum misuse_fact {
    FACT_ADDRESS = 0,
    FACT_ARGUMENT = 1,
    FACT_COUNT = 2,
    FACT_IS_SURE = 3,
    FACT_IS_TENSOR = 4,
    FACT_IN_STRUCT = 5,
    FACT_WAS_REGISTERED = 6
};

#endif
