/* A device's first fault. Summaries store the numbers of its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_DEVICE_ERROR_DEVICE_ERROR_H
#define TRACKER_ANALYSIS_FINDINGS_DEVICE_ERROR_DEVICE_ERROR_H

enum fault_fact {
    FACT_RECORDER_WAS_ON = 0
};

#endif
