/* Arrays and mipmapped arrays, which take exactly the bytes of their elements. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_ARRAY_H
#define TOOLS_SIMULATOR_DRIVER_API_ARRAY_H

#include "tools/simulator/driver/state/context.h"

CUresult array_import_mipmapped(CUmipmappedArray *handle);
void arrays_release(const struct context *context);

#endif
