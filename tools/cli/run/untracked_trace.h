/* A trace for a process that nobody tracked, so that the folder's totals do not read as exact. */
#ifndef TOOLS_CLI_RUN_UNTRACKED_TRACE_H
#define TOOLS_CLI_RUN_UNTRACKED_TRACE_H

#include <sys/types.h>

void untracked_trace_write(const char *folder, pid_t pid, const char *program);

#endif
