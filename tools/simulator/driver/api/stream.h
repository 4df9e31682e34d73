/* Streams and events. Nothing is ever pending, so a wait only lets pools shrink. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_STREAM_H
#define TOOLS_SIMULATOR_DRIVER_API_STREAM_H

#include "tools/simulator/driver/state/context.h"

struct graph;

CUresult stream_find(CUstream handle, struct stream **stream);
struct device *stream_device(CUstream handle);
/* Finds a stream that is about to be given work. `graph` is where to record it, or NULL to do it.
 */
CUresult stream_submit(CUstream handle, struct stream **stream, struct graph **graph);
/* The same for a call that cannot be captured. */
CUresult stream_use_now(CUstream handle, struct stream **stream);
void streams_release(const struct context *context);

#endif
