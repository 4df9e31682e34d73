/* How far reading has come, on standard error: only on a terminal, and only after a second. */
#ifndef TOOLS_COMMON_PROGRESS_H
#define TOOLS_COMMON_PROGRESS_H

#include <stdint.h>

#include "tools/common/trace_list.h"

/* Each trace will be read `passes` times at most. */
void progress_start(const struct trace_list *traces, unsigned passes);
/* From any thread. */
void progress_add(uint64_t bytes);
/* Before any other output. It comes back if reading goes on. */
void progress_erase(void);

#endif
