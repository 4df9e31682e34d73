/* `memtrack report`, for the subcommands that end with one. */
#ifndef TOOLS_CLI_REPORT_H
#define TOOLS_CLI_REPORT_H

#include <stdio.h>

#include "tools/common/trace_list.h"

/* The text report of traces and folders: a process's own for one trace, the table of ranks for
 * several. What cannot be read is named on standard error. Traces that are temporary are not
 * pointed to. Returns the exit status. */
int report_paths(char *const *paths, size_t count, bool is_temporary, FILE *out);

#endif
