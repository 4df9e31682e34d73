/* Tells a process that still runs from one that was killed. */
#ifndef TRACKER_TRACE_READER_PROCESS_ALIVE_H
#define TRACKER_TRACE_READER_PROCESS_ALIVE_H

#include "tracker/analysis/process.h"

/* For a process whose trace has no last word. Its duration is up to its last sign of life. */
bool process_seems_alive(const struct process *process);

#endif
