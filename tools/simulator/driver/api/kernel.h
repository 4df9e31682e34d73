/* Kernels' names and parameters. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_KERNEL_H
#define TOOLS_SIMULATOR_DRIVER_API_KERNEL_H

#include "tools/simulator/driver/state/result.h"

CUfunction kernel_named(const char *name);

#endif
