/* Libraries of kernels. Each has one kernel, which is loaded lazily into each context. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_LIBRARY_H
#define TOOLS_SIMULATOR_DRIVER_API_LIBRARY_H

#include "tools/simulator/driver/state/result.h"

/* Loads it into the current context, which a full device refuses. Does nothing for a handle that is
 * no library's kernel. */
CUresult library_load_kernel(const void *kernel);

#endif
