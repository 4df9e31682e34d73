/* Beginning and ending a stream capture. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_CAPTURE_H
#define TOOLS_SIMULATOR_DRIVER_API_CAPTURE_H

#include "tools/simulator/driver/state/context.h"

void captures_release(const struct context *context);

#endif
