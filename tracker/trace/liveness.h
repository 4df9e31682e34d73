#ifndef TRACKER_TRACE_LIVENESS_H
#define TRACKER_TRACE_LIVENESS_H

#include "tracker/analysis/report.h"
#include "tracker/base/os.h"

/* A running process adds to its trace at least this often. */
#define TICK_INTERVAL (5 * SECOND)

/* For a process whose trace has no last word. Its duration is up to its last sign of life. */
bool process_seems_alive(const struct process *process);

#endif
