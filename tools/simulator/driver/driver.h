/* The simulated driver's objects, and what its parts ask of each other. All of it is used under the
 * driver's lock. Work on a stream is done by the time its call returns. */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include <stdatomic.h>

#include "entry.h"
#include "store.h"
#include "tools/simulator/private.h"
#include "tools/simulator/sim.h"

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

/* device.c. Wherever memory belongs to a device, NULL stands for pinned host memory. */

struct device {
    int ordinal, physical;
    bool is_mig;
    uint64_t capacity, resident, costs[SIM_COSTS];
    struct sim_device_books books;
    struct context *primary;
};

extern struct device devices[SIM_MAX_DEVICES];
extern int device_count;

CUresult driver_status(void);
struct device *device_find(CUdevice ordinal);
CUresult device_at(const CUmemLocation *location, struct device **device);
/* The same for counting a request, which may be malformed. */
struct device *device_or_null_at(const CUmemLocation *location);
enum {
    UUID_TEXT_SIZE = 41
};
void device_uuid_text(const struct device *device, char text[UUID_TEXT_SIZE]);

/* books.c */

enum charge {
    RESERVED = 1,
    ALLOCATED = 2,
    RESIDENT = 4, /* takes from the device's capacity */
    WHOLE = RESERVED | ALLOCATED | RESIDENT,
    /* The rounding is what plain blocks' pages take, less what the blocks do. */
    ROUNDING = 8,
    PAGES = RESIDENT | ROUNDING,
    IN_PAGES = 16,
};

void level_add(struct sim_level *level, int64_t bytes);
CUresult books_charge(struct device *device, unsigned charge, uint64_t bytes);
void books_refund(struct device *device, unsigned charge, uint64_t bytes);
CUresult books_count_request(struct device *device, CUresult result);
void books_count_free(struct device *device);
void books_freeze(bool frozen);
void books_write(void);

/* overhead.c */

struct context;

/* Takes device memory for `owner`, until that or the context goes. */
CUresult overhead_charge(struct context *context, enum sim_cost cost, const void *owner);
bool overhead_is_charged(const struct context *context, const void *owner);
void overhead_refund(const void *owner);
void overhead_release(const struct context *context);

/* stream.c and capture.c */

struct stream {
    struct object object;
    struct context *context;
    unsigned flags;
    int priority;
    bool is_legacy;
    uint64_t capture_id; /* of the last capture that it joined */
};

struct capture {
    struct object object;
    uint64_t id;
    struct graph *graph;
    struct stream *origin;
    struct context *context;
    const void *thread;
    CUstreamCaptureMode mode;
    bool blocks_legacy, invalidated;
};

CUresult stream_find(CUstream handle, struct stream **stream);
struct device *stream_device(CUstream handle);
/* Finds a stream that is about to be given work. `graph` is where to record it, or NULL to do it.
 */
CUresult stream_submit(CUstream handle, struct stream **stream, struct graph **graph);
/* The same for a call that cannot be captured. */
CUresult stream_use_now(CUstream handle, struct stream **stream);
void streams_release(const struct context *context);

struct capture *capture_find(uint64_t id);
CUresult capture_invalidate(struct capture *capture, CUresult error);
CUresult capture_refuse_unsafe_call(void);
CUresult capture_refuse_context_wait(const struct context *context);
CUresult capture_refuse_legacy_use(const struct stream *stream);
void captures_release(const struct context *context);

/* context.c */

struct context {
    struct object object;
    struct device *device;
    atomic_bool active;
    int references;
    unsigned flags;
    struct stream legacy_stream;
};

CUresult context_status(void);
struct context *context_current(void);
struct device *context_device(void);

/* memory.c */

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
struct block *block_at(CUdeviceptr address);
struct block *block_around(CUdeviceptr address);
void blocks_release(const struct context *context);

/* page.c */

/* Gives a plain block its address, and charges the books for any new pages. */
CUresult pages_place(struct block *block);
void pages_vacate(const struct block *block);
/* In a shared page, the last block that starts at or before the address. */
struct block *pages_block_before(CUdeviceptr address);

/* array.c */

CUresult array_import_mipmapped(CUmipmappedArray *handle);
void arrays_release(const struct context *context);

/* pool.c */

struct pool {
    struct object object;
    struct device *device;
    struct sim_level reserved, used;
    uint64_t threshold, max_size;
    CUmemAllocationHandleType handle_types;
    bool is_default, imported, destroyed;
    int reuse_policies[3];
};

CUresult pool_find(CUmemoryPool handle, struct pool **pool);
struct pool *pool_new(struct device *device);
/* Grows the pool until `bytes` more would fit. */
CUresult pool_make_room(struct pool *pool, uint64_t bytes);
CUresult pool_take(struct pool *pool, uint64_t bytes);
void pool_give_back(struct pool *pool, uint64_t bytes);
void pool_trim(struct pool *pool, uint64_t keep);
CUresult pool_reset_peak(struct sim_level *level, const void *value);
void pools_synchronize(const struct device *device);

/* vmm.c */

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

void physical_let_go(struct physical *physical);
/* With no device, everything. */
void multicast_unbind(const struct physical *group, const struct device *device, uint64_t offset);
/* Lets go of what closed descriptors held. */
void exports_sweep(void);

struct mapping {
    struct object object;
    uint64_t start, bytes;
    struct physical *physical;
};

struct physical *physical_find(CUmemGenericAllocationHandle handle);
struct physical *physical_new(const CUmemAllocationProp *properties, uint64_t bytes);
struct mapping *mapping_around(CUdeviceptr address);

/* graph.c */

struct graph *graph_new(void);
void graph_delete(struct graph *graph);
CUresult graph_record(struct graph *graph, CUgraphNodeType type);
CUresult graph_record_alloc(struct graph *graph, struct device *device, uint64_t bytes,
                            CUdeviceptr *address);
CUresult graph_record_free(struct graph *graph, CUdeviceptr address);
void graph_block_free(struct block *block);

/* kernel.c */
CUfunction kernel_named(const char *name);
/* What the running call returns because of sim_fault. */
CUresult kernel_fault(void);

#endif
