/* Everything that has an address: plain, managed, pinned and pooled blocks, imports and
 * reservations. */
#ifndef TOOLS_SIMULATOR_DRIVER_STATE_BLOCK_H
#define TOOLS_SIMULATOR_DRIVER_STATE_BLOCK_H

#include "tools/simulator/driver/state/context.h"

enum block_kind {
    BLOCK_DEVICE,
    BLOCK_MANAGED,
    BLOCK_PINNED,
    BLOCK_REGISTERED,
    BLOCK_POOL,
    BLOCK_GRAPH,
    BLOCK_IMPORTED, /* ends with cuMemFree */
    BLOCK_IPC,
    BLOCK_RESERVATION,
};

struct block {
    struct object object;
    enum block_kind kind;
    struct range range; /* order 0 if the address did not come from range_take */
    uint64_t bytes;
    struct device *device;
    struct context *context; /* takes the block with it; NULL if it outlives contexts */
    struct pool *pool;
    unsigned charge;
    int references; /* nodes that name a graph block, opens of an IPC one, mappings of a range */
    bool unbacked;  /* a graph block that no launch has allocated, or that was freed */
    int exporter;   /* the process that an IPC block comes from */
    uint64_t exported_address;
};

extern struct object_class block_class;

/* Takes an address and charges the books for a block like `model`. */
CUresult block_new(struct block model, CUdeviceptr *address);
void block_delete(struct block *block);
struct block *block_find(CUdeviceptr address);
struct block *block_around(CUdeviceptr address);
struct block *registered_overlapping(CUdeviceptr address, uint64_t bytes);
void blocks_release(const struct context *context);

#endif
