/* Physical memory behind a handle, which lasts while anything maps or holds it. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_PHYSICAL_H
#define TOOLS_SIMULATOR_DRIVER_STATE_PHYSICAL_H

#include "tools/simulator/driver/state/device.h"
#include "tools/simulator/driver/state/store.h"

struct physical {
    struct object object;
    CUmemAllocationProp properties;
    struct device *device;
    uint64_t bytes;
    int references, mappings;
    int holds;               /* open exports, bindings, and imports in this process */
    struct physical *origin; /* of an import in this process */
    bool imported, free_counted, multicast;
};

struct physical *physical_find(CUmemGenericAllocationHandle handle);
struct physical *physical_new(const CUmemAllocationProp *properties, uint64_t bytes);
void physical_delete_if_unused(struct physical *physical);
void physical_let_go(struct physical *physical);

/* A multicast group keeps what is bound to it. */
void multicast_bind(struct physical *group, struct physical *memory, uint64_t offset);
/* With no device, everything. */
void multicast_unbind(const struct physical *group, const struct device *device, uint64_t offset);

#endif
