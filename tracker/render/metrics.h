/* The report in Prometheus's text format. Released metrics keep their meaning. */
#ifndef TRACKER_RENDER_METRICS_H
#define TRACKER_RENDER_METRICS_H

#include "tracker/analysis/report.h"

void report_write_metrics(const struct report *report, struct buffer *out);

#endif
