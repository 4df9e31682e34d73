/* Requests for plain, managed and pinned blocks, and the frees of all kinds. */
#include "tools/simulator/driver/api/graph.h"
#include "tools/simulator/driver/api/stream.h"
#include "tools/simulator/driver/entry.h"
#include "tools/simulator/driver/state/block.h"
#include "tools/simulator/driver/state/books.h"
#include "tools/simulator/driver/state/pool.h"

static struct block in_context(enum block_kind kind, uint64_t bytes)
{
    bool on_host = kind == BLOCK_PINNED || kind == BLOCK_REGISTERED;

    return (struct block){
        .kind = kind,
        .bytes = bytes,
        .context = context_current(),
        .device = on_host ? NULL : context_device(),
        .charge = kind == BLOCK_MANAGED ? RESERVED | ALLOCATED : WHOLE,
    };
}

static CUresult allocate_managed(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
    return block_new(in_context(BLOCK_MANAGED, bytes), address);
}

static CUresult allocate_pitched(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                                 unsigned element)
{
    uint64_t row = round_up(width, SIM_PITCH_ALIGNMENT), bytes;

    REQUIRE(pitch && (element == 4 || element == 8 || element == 16), INVALID_VALUE);
    REQUIRE(!__builtin_mul_overflow(row, height, &bytes), OUT_OF_MEMORY);
    CHECK(block_new(in_context(BLOCK_DEVICE, bytes), address));
    return ANSWER(pitch, row);
}

/* The old interface needs an address that fits 32 bits. It is a bare number, with nothing behind.
 */
static CUresult allocate_low(CUdeviceptr_v1 *address, uint64_t bytes)
{
    struct block model = in_context(BLOCK_DEVICE, bytes);
    CUdeviceptr wide;

    REQUIRE(address, INVALID_VALUE);
    do
        model.range.start += 1 << MIN_ORDER;
    while (block_find(model.range.start));
    CHECK(block_new(model, &wide));
    return ANSWER(address, wide);
}

static CUresult allocate_low_pitched(CUdeviceptr_v1 *address, unsigned *pitch, unsigned width,
                                     unsigned height)
{
    CHECK(ANSWER(pitch, round_up(width, SIM_PITCH_ALIGNMENT)));
    return allocate_low(address, (uint64_t)*pitch * height);
}

static CUresult allocate_pinned(void **pointer, size_t bytes)
{
    CUdeviceptr address = 0;

    REQUIRE(pointer, INVALID_VALUE);
    if (bytes)
        CHECK(block_new(in_context(BLOCK_PINNED, bytes), &address));
    return ANSWER(pointer, (void *)address);
}

static CUresult register_host(void *pointer, size_t bytes)
{
    struct block model = in_context(BLOCK_REGISTERED, bytes);
    CUdeviceptr address = (uintptr_t)pointer;

    REQUIRE(pointer && bytes, INVALID_VALUE);
    REQUIRE(!registered_overlapping(address, bytes), HOST_MEMORY_ALREADY_REGISTERED);
    REQUIRE(!block_around(address), INVALID_VALUE);
    model.range.start = address;
    return block_new(model, &address);
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(cuMemHostUnregister, 4000, CONTEXT | UNSAFE);
    struct block *block = block_find((uintptr_t)pointer);
    REQUIRE(block && block->kind == BLOCK_REGISTERED, HOST_MEMORY_NOT_REGISTERED);
    block_delete(block);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER(cuMemFreeHost, 2000, CONTEXT | UNSAFE);
    struct block *block = block_find((uintptr_t)pointer);
    if (!pointer)
        return CUDA_SUCCESS;
    REQUIRE(block && block->kind == BLOCK_PINNED, INVALID_VALUE);
    block_delete(block);
    call_freed((uintptr_t)pointer);
    return CUDA_SUCCESS;
}

static CUresult free_block(CUdeviceptr address)
{
    struct block *block = block_find(address);

    if (!address)
        return CUDA_SUCCESS;
    REQUIRE(block && !block->unbacked, INVALID_VALUE);
    struct device *counted = block->kind == BLOCK_IMPORTED ? NULL : block->device;
    switch (block->kind) {
    case BLOCK_GRAPH:
        graph_block_free(block);
        break;
    case BLOCK_POOL:
        pool_give_back(block->pool, block->bytes);
        block_delete(block);
        break;
    case BLOCK_DEVICE:
    case BLOCK_MANAGED:
    case BLOCK_IMPORTED:
        block_delete(block);
        break;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
    books_count_free(counted);
    call_freed(address);
    return CUDA_SUCCESS;
}

static CUresult free_async(CUdeviceptr address, CUstream handle)
{
    struct stream *stream;
    struct graph *graph;

    CHECK(stream_submit(handle, &stream, &graph));
    return graph && address ? graph_record_free(graph, address) : free_block(address);
}

EXPORT_REQUEST(cuMemAlloc, 2000, CONTEXT | UNSAFE, (CUdeviceptr_v1 * address, unsigned bytes),
               allocate_low(address, bytes), context_device())
EXPORT_REQUEST(cuMemAlloc_v2, 3020, CONTEXT | UNSAFE, (CUdeviceptr * address, size_t bytes),
               block_new(in_context(BLOCK_DEVICE, bytes), address), context_device())
EXPORT_REQUEST(cuMemAllocPitch, 2000, CONTEXT | UNSAFE,
               (CUdeviceptr_v1 * address, unsigned *pitch, unsigned width, unsigned height,
                unsigned element),
               allocate_low_pitched(address, pitch, width, height), context_device())
EXPORT_REQUEST(cuMemAllocPitch_v2, 3020, CONTEXT | UNSAFE,
               (CUdeviceptr * address, size_t *pitch, size_t width, size_t height,
                unsigned element),
               allocate_pitched(address, pitch, width, height, element), context_device())
EXPORT_REQUEST(cuMemAllocManaged, 6000, CONTEXT | UNSAFE,
               (CUdeviceptr * address, size_t bytes, unsigned flags),
               allocate_managed(address, bytes, flags), context_device())
EXPORT(cuMemFree, 2000, CONTEXT | UNSAFE, (CUdeviceptr_v1 address), free_block(address))
EXPORT(cuMemFree_v2, 3020, CONTEXT | UNSAFE, (CUdeviceptr address), free_block(address))
EXPORT_TWINS(cuMemFreeAsync, _ptsz, 11020, INITIALISED, (CUdeviceptr address, CUstream stream),
             free_async(address, stream))
EXPORT(cuMemAllocHost, 2000, CONTEXT | UNSAFE, (void **pointer, unsigned bytes),
       allocate_pinned(pointer, bytes))
EXPORT(cuMemAllocHost_v2, 3020, CONTEXT | UNSAFE, (void **pointer, size_t bytes),
       allocate_pinned(pointer, bytes))
EXPORT(cuMemHostAlloc, 2020, CONTEXT | UNSAFE, (void **pointer, size_t bytes, unsigned flags),
       allocate_pinned(pointer, bytes))
EXPORT(cuMemHostRegister, 4000, CONTEXT | UNSAFE, (void *pointer, size_t bytes, unsigned flags),
       register_host(pointer, bytes))
EXPORT(cuMemHostRegister_v2, 6050, CONTEXT | UNSAFE, (void *pointer, size_t bytes, unsigned flags),
       register_host(pointer, bytes))
