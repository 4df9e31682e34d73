/* Reads the records of format 1, which lists its fields by position. Nothing writes it, and it
 * never changes. These are as their namesakes in process_fields.h and report_fields.h. */
#ifndef TRACKER_TRACE_READER_FORMAT1_H
#define TRACKER_TRACE_READER_FORMAT1_H

#include "tracker/analysis/report.h"
#include "tracker/trace/wire.h"

void format1_process(struct wire *wire, struct process *process);
void format1_tick(struct wire *wire, struct process *process);
void format1_report(struct wire *wire, struct report *report);

#endif
