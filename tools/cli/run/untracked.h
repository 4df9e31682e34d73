/* Warns of a job's processes that use a GPU without the library. It finds them in /proc. */
#ifndef TOOLS_CLI_RUN_UNTRACKED_H
#define TOOLS_CLI_RUN_UNTRACKED_H

#include <stdbool.h>
#include <sys/types.h>

/* From a thread, for as long as the command runs: a read may block, and signals must not wait. Each
 * gets a warning, unless `quiet`, and an inexact trace in `folder`, unless that is empty. */
void untracked_watch(pid_t job, const char *folder, bool quiet);

#endif
