/* Tensors that were saved for a backward pass that never came. Summaries store the numbers of its
 * facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_UNUSED_GRAPH_UNUSED_GRAPH_H
#define TRACKER_ANALYSIS_FINDINGS_UNUSED_GRAPH_UNUSED_GRAPH_H

enum {
    GRAPH_TENSORS = 0,
    GRAPH_CALLS_KEPT = 1, /* of the model, if their graphs were kept together; or 0 */
    GRAPH_SAVES = 2       /* of the peak */
};

#endif
