/* Stream-ordered pools. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_POOL_H
#define TOOLS_SIMULATOR_DRIVER_API_POOL_H

#include "tools/simulator/driver/state/pool.h"

CUresult pool_find(CUmemoryPool handle, struct pool **pool);

#endif
