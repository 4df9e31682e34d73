/* How far reading has come, on standard error: only on a terminal, and only after a second. */
#ifndef TOOLS_COMMON_PROGRESS_H
#define TOOLS_COMMON_PROGRESS_H

#include <stdint.h>

/* `bytes` is the most that will be read, with each pass over a trace counted. */
void progress_start(uint64_t bytes);
/* From any thread. */
void progress_add(uint64_t bytes);
/* Before any other output. It comes back if reading goes on. */
void progress_erase(void);

#endif
