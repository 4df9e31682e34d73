/* Where this process's files go. Relative paths start from where the process did. */
#ifndef SHIM_OUTPUT_PATHS_H
#define SHIM_OUTPUT_PATHS_H

#include "tracker/analysis/report.h"

/* Fills in %p, %r and %h. It looks at the disk: a folder that exists gets a file inside it. */
void paths_from_pattern(struct buffer *path, const char *pattern, const char *extension,
                        const struct process *process);
/* memtrack.HOST.PID.EXTENSION in the output folder. */
void paths_in_output(struct buffer *path, const char *extension, const struct process *process);

#endif
