/* The process and the report, in a trace. Each function writes or reads, as its wire says. */
#ifndef TRACKER_TRACE_RECORDS_H
#define TRACKER_TRACE_RECORDS_H

#include "tracker/analysis/report.h"
#include "tracker/trace/wire.h"

void wire_process(struct wire *wire, struct process *process);
/* The part of the process that changes while it runs. */
void wire_tick(struct wire *wire, struct process *process);
/* All but its process. A report to read into starts as all zeros, and must be freed either way. */
void wire_report(struct wire *wire, struct report *report);

/* Adds a CHUNK_PROCESS or a CHUNK_TICK. */
void records_add_process(struct buffer *out, struct process process, bool only_tick);

#endif
