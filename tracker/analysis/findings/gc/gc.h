/* Tensors that were dead, but waited for Python's cycle collector. Summaries store the numbers of
 * its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_GC_GC_H
#define TRACKER_ANALYSIS_FINDINGS_GC_GC_H

enum {
    GC_TENSORS = 0,
    GC_COLLECTIONS = 1, /* 0 if only a search showed them */
    GC_SAVES = 2        /* of the peak; 0 if that is not known */
};

#endif
