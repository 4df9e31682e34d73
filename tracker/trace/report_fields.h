/* The report, in a summary. It is written or read, as the wire says. */
#ifndef TRACKER_TRACE_REPORT_FIELDS_H
#define TRACKER_TRACE_REPORT_FIELDS_H

#include "tracker/analysis/report.h"
#include "tracker/trace/wire.h"

/* All but its process. A report to read into starts as all zeros, and must be freed either way. */
void wire_report(struct wire *wire, struct report *report);

#endif
