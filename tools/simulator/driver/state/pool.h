/* The memory of a pool. It holds whole chunks and never fragments. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_POOL_H
#define TOOLS_SIMULATOR_DRIVER_STATE_POOL_H

#include "tools/simulator/driver/state/device.h"
#include "tools/simulator/driver/state/store.h"

struct pool {
    struct object object;
    struct device *device;
    struct sim_level reserved, used;
    uint64_t threshold, max_size;
    CUmemAllocationHandleType handle_types;
    bool is_default, imported, destroyed;
    int reuse_policies[3];
};

extern struct object_class pool_class;

struct pool *pool_new(struct device *device);
/* Grows the pool until `bytes` more would fit. */
CUresult pool_make_room(struct pool *pool, uint64_t bytes);
CUresult pool_take(struct pool *pool, uint64_t bytes);
void pool_give_back(struct pool *pool, uint64_t bytes);
/* A destroyed pool lasts until its last block is freed. */
void pool_delete_if_unused(struct pool *pool);
void pool_trim(struct pool *pool, uint64_t keep);
CUresult pool_reset_peak(struct sim_level *level, const void *value);
void pools_synchronize(const struct device *device);

#endif
