/* Waits for the processes that outlive the job's first. A signal to the whole job ends a launcher
 * at once, and its ranks a moment later. */
#ifndef TOOLS_CLI_RUN_LEFTOVER_PROCESSES_H
#define TOOLS_CLI_RUN_LEFTOVER_PROCESSES_H

#include "tools/common/trace_list.h"

/* Waits a few seconds for the processes that write these traces. False if one runs on. */
bool leftover_processes_await(const struct trace_list *traces);

#endif
