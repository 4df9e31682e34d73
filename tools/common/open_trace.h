/* Opens a trace, or a PyTorch memory snapshot as one. */
#ifndef TOOLS_COMMON_OPEN_TRACE_H
#define TOOLS_COMMON_OPEN_TRACE_H

#include "tracker/trace/reader/reader.h"

/* Never NULL. A snapshot is converted once, however many passes follow, and from any thread. */
struct trace *open_trace(const char *path, struct trace_stop stop);
bool is_named_as_snapshot(const char *path);

#endif
