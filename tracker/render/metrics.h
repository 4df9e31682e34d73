/* The report in Prometheus's text format. docs/reference/commands.md lists the metrics;
 * released ones keep their meaning. */
#ifndef TRACKER_RENDER_METRICS_H
#define TRACKER_RENDER_METRICS_H

#include "tracker/analysis/report.h"

void report_write_metrics(const struct report *report, struct buffer *out);

#endif
