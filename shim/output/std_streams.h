/* Finds the job's standard output and error. A file that was put on 1 or 2 by dup2 or by freopen
 * is one; a file that only happened to be given the number after a close is the job's data. */
#ifndef SHIM_OUTPUT_STD_STREAMS_H
#define SHIM_OUTPUT_STD_STREAMS_H

#include <stdbool.h>

/* The first call, at load, takes the two descriptors as they are. */
void std_streams_remember(void);

/* Where to write what is meant for `descriptor`, or -1 for nowhere. Any but 1 and 2 is itself.
 * `is_last` says that the process will not live to read a capture of its own. */
int std_streams_find(int descriptor, bool is_last);

#endif
