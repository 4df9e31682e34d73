/* Virtual memory management: address ranges, physical memory, and mappings of one into the other.
 * None of it needs a context. */
#ifndef TOOLS_SIMULATOR_DRIVER_API_VMM_H
#define TOOLS_SIMULATOR_DRIVER_API_VMM_H

#include "tools/simulator/driver/state/physical.h"

struct mapping {
    struct object object;
    uint64_t start, bytes;
    struct physical *physical;
};

struct mapping *mapping_around(CUdeviceptr address);

#endif
