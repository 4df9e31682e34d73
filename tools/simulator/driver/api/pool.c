#include "tools/simulator/driver/api/pool.h"

#include "tools/simulator/driver/api/graph.h"
#include "tools/simulator/driver/api/stream.h"
#include "tools/simulator/driver/entry.h"
#include "tools/simulator/driver/state/block.h"
#include "tools/simulator/driver/state/books.h"

/* The pools of each device, and last the host's. */
static struct place {
    struct pool *original, *current;
} places[SIM_MAX_DEVICES + 1];

static struct place *place_of(struct device *device)
{
    struct place *place = &places[device ? device->ordinal : SIM_MAX_DEVICES];

    if (!place->original) {
        place->original = place->current = pool_new(device);
        place->original->is_default = true;
    }
    return place;
}

/* The real driver follows the dangling handle, so this must not be an error that can be ignored. */
CUresult pool_find(CUmemoryPool handle, struct pool **pool)
{
    *pool = object_find(&pool_class, handle);
    if (*pool ? (*pool)->destroyed : object_is_dead(&pool_class, handle))
        die("call on a destroyed pool", call_entry()->symbol);
    return *pool ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemPoolCreate(CUmemoryPool *handle, const CUmemPoolProps *properties)
{
    ENTER(cuMemPoolCreate, 11020, UNSAFE);
    struct device *device;
    REQUIRE(handle && properties, INVALID_VALUE);
    REQUIRE(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED ||
                properties->allocType == CU_MEM_ALLOCATION_TYPE_MANAGED,
            INVALID_VALUE);
    CHECK(device_at(&properties->location, &device));
    struct pool *pool = pool_new(device);
    pool->max_size = properties->maxSize;
    pool->handle_types = properties->handleTypes;
    return ANSWER(handle, (CUmemoryPool)pool);
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    ENTER(cuMemPoolDestroy, 11020, UNSAFE);
    struct pool *pool;
    CHECK(pool_find(handle, &pool));
    REQUIRE(!pool->is_default, INVALID_VALUE);
    struct place *place = place_of(pool->device);
    if (place->current == pool)
        place->current = place->original;
    pool->destroyed = true;
    pool_delete_if_unused(pool);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep)
{
    ENTER(cuMemPoolTrimTo, 11020, UNSAFE);
    struct pool *pool;
    CHECK(pool_find(handle, &pool));
    pool_trim(pool, keep);
    return CUDA_SUCCESS;
}

static int *reuse_policy(struct pool *pool, CUmemPool_attribute attribute)
{
    unsigned index = attribute - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;

    return index < sizeof pool->reuse_policies / sizeof(int) ? &pool->reuse_policies[index] : NULL;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(cuMemPoolGetAttribute, 11020, UNSAFE);
    struct pool *pool;
    cuuint64_t *bytes = value;
    CHECK(pool_find(handle, &pool));
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return ANSWER(bytes, pool->threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return ANSWER(bytes, pool->reserved.current);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return ANSWER(bytes, pool->reserved.peak);
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return ANSWER(bytes, pool->used.current);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return ANSWER(bytes, pool->used.peak);
    default:
        REQUIRE(reuse_policy(pool, attribute), INVALID_VALUE);
        return ANSWER((int *)value, *reuse_policy(pool, attribute));
    }
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(cuMemPoolSetAttribute, 11020, UNSAFE);
    struct pool *pool;
    CHECK(pool_find(handle, &pool));
    REQUIRE(value, INVALID_VALUE);
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        pool->threshold = *(cuuint64_t *)value;
        return CUDA_SUCCESS;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return pool_reset_peak(&pool->reserved, value);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return pool_reset_peak(&pool->used, value);
    default:
        return ANSWER(reuse_policy(pool, attribute), *(int *)value);
    }
}

CUresult cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc *access, size_t count)
{
    ENTER(cuMemPoolSetAccess, 11020, INITIALISED);
    struct pool *pool;
    REQUIRE(access || !count, INVALID_VALUE);
    return pool_find(handle, &pool);
}

static CUresult get_pool(CUmemoryPool *handle, const CUmemLocation *location, bool current)
{
    struct device *device;

    CHECK(device_at(location, &device));
    return ANSWER(handle,
                  (CUmemoryPool)(current ? place_of(device)->current : place_of(device)->original));
}

static CUresult set_pool(const CUmemLocation *location, CUmemoryPool handle)
{
    struct device *device;
    struct pool *pool;

    CHECK(device_at(location, &device));
    CHECK(pool_find(handle, &pool));
    REQUIRE(pool->device == device && !pool->imported, INVALID_VALUE);
    place_of(device)->current = pool;
    return CUDA_SUCCESS;
}

/* With no pool given, it is the current one of the stream's device. */
static CUresult allocate(CUdeviceptr *address, size_t bytes, struct pool *pool, CUstream handle)
{
    struct stream *stream;
    struct graph *graph;

    CHECK(stream_submit(handle, &stream, &graph));
    if (!address || !bytes)
        return ANSWER(address, 0);
    if (!pool)
        pool = place_of(stream->context->device)->current;
    if (graph)
        return graph_record_alloc(graph, pool->device, bytes, address);
    CHECK(pool_take(pool, bytes));
    CUresult result = block_new(
        (struct block){.kind = BLOCK_POOL, .bytes = bytes, .device = pool->device, .pool = pool},
        address);
    if (result != CUDA_SUCCESS)
        pool_give_back(pool, bytes);
    return result;
}

static CUresult allocate_from(CUdeviceptr *address, size_t bytes, CUmemoryPool handle,
                              CUstream stream)
{
    struct pool *pool;

    CHECK(pool_find(handle, &pool));
    REQUIRE(!pool->imported, INVALID_VALUE);
    return allocate(address, bytes, pool, stream);
}

static struct device *pool_device(CUmemoryPool handle, CUstream stream)
{
    const struct pool *pool = object_find(&pool_class, handle);

    return pool ? pool->device : stream_device(stream);
}

/* An empty request succeeds, but asks nothing of the device. */
#define EXPORT_ASYNC_REQUEST(symbol, parameters, work, device)                            \
    EXPORT_REQUEST(symbol, 11020, INITIALISED, parameters, work, bytes ? (device) : NULL) \
    EXPORT_REQUEST(symbol##_ptsz, 11020, PER_THREAD, parameters, work, bytes ? (device) : NULL)

#define ON_DEVICE(ordinal) (&(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = (ordinal)})

EXPORT_ASYNC_REQUEST(cuMemAllocAsync, (CUdeviceptr * address, size_t bytes, CUstream stream),
                     allocate(address, bytes, NULL, stream), stream_device(stream))
EXPORT_ASYNC_REQUEST(cuMemAllocFromPoolAsync,
                     (CUdeviceptr * address, size_t bytes, CUmemoryPool pool, CUstream stream),
                     allocate_from(address, bytes, pool, stream), pool_device(pool, stream))
EXPORT(cuDeviceGetDefaultMemPool, 11020, INITIALISED, (CUmemoryPool * pool, CUdevice device),
       get_pool(pool, ON_DEVICE(device), false))
EXPORT(cuDeviceGetMemPool, 11020, INITIALISED, (CUmemoryPool * pool, CUdevice device),
       get_pool(pool, ON_DEVICE(device), true))
EXPORT(cuDeviceSetMemPool, 11020, INITIALISED, (CUdevice device, CUmemoryPool pool),
       set_pool(ON_DEVICE(device), pool))
EXPORT(cuMemGetDefaultMemPool, 13000, INITIALISED,
       (CUmemoryPool * pool, CUmemLocation *location, CUmemAllocationType type),
       get_pool(pool, location, false))
EXPORT(cuMemGetMemPool, 13000, INITIALISED,
       (CUmemoryPool * pool, CUmemLocation *location, CUmemAllocationType type),
       get_pool(pool, location, true))
EXPORT(cuMemSetMemPool, 13000, INITIALISED,
       (CUmemLocation * location, CUmemAllocationType type, CUmemoryPool pool),
       set_pool(location, pool))
