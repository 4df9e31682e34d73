/* The process, in a trace. Each wire_ function writes or reads, as its wire says. */
#ifndef TRACKER_TRACE_PROCESS_FIELDS_H
#define TRACKER_TRACE_PROCESS_FIELDS_H

#include "tracker/analysis/process.h"
#include "tracker/trace/wire.h"

void wire_process(struct wire *wire, struct process *process);
/* The part of the process that changes while it runs. */
void wire_tick(struct wire *wire, struct process *process);

/* Adds a CHUNK_PROCESS or a CHUNK_TICK. */
void trace_add_process(struct buffer *out, struct process process, bool only_tick);

#endif
