/* A pool with only some of the functions that a hook needs, as another release might have. Each
 * build takes one block of 8 MiB, and cuts a tensor out of it. */
#include <cuda_runtime_api.h>
#include <stdbool.h>

enum {
    BLOCK = 8 << 20,
    TENSOR = 512
};

static void *take_block(void)
{
    void *block;

    return cudaMalloc(&block, BLOCK) ? NULL : block;
}

#if defined(PADDLE_NO_RECORD)
void *allocate(void *allocator,
               size_t size) __asm__("_ZN6paddle6memory10allocation13StatAllocator12AllocateImplEm");
void *allocate(void *allocator, size_t size)
{
    return take_block();
}

bool use_pool(void)
{
    static int allocator;

    return allocate(&allocator, TENSOR);
}
#elif defined(PADDLE_ONLY_RECORD)
void record(void *event, void *address, const void *place, size_t size, int type) __asm__(
    "_ZN6paddle8platform14RecordMemEventC1EPKvRKN3phi5PlaceEmNS4_18TracerMemEventTypeE");
void record(void *event, void *address, const void *place, size_t size, int type)
{
    *(bool *)event = address;
}

bool use_pool(void)
{
    static const _Alignas(size_t) char first_gpu[16] = {0, 2};
    bool was_told = false;

    record(&was_told, take_block(), first_gpu, TENSOR, 0);
    return was_told;
}
#elif defined(TENSORFLOW)
/* Its symbols have no version, as in 2.16. */
#define METHOD(declaration, name) \
    declaration __asm__(name);    \
    declaration

METHOD(void *allocate(void *pool, size_t alignment, size_t size, const bool *retries),
       "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE")
{
    return take_block();
}

METHOD(void release(void *pool, void *address), "_ZN3tsl12BFCAllocator13DeallocateRawEPv")
{
}

METHOD(int memory_type(void *pool), "_ZNK3tsl12BFCAllocator13GetMemoryTypeEv")
{
    return 1;
}

#if TENSORFLOW == 1
METHOD(size_t size_of(void *pool, void *address), "_ZNK3tsl12BFCAllocator13AllocatedSizeEPKv")
{
    return TENSOR;
}
#endif

bool use_pool(void)
{
    static void *vtable, *pool = &vtable;

    return allocate(&pool, 1, TENSOR, &(bool){true});
}
#else
void *grow(void *pool, size_t size, bool persistent, bool recycles, unsigned stream) __asm__(
    "_ZN9mindspore6device21DynamicMemPoolBestFit20AddMemBlockAndMemBufEmbbj");
void *grow(void *pool, size_t size, bool persistent, bool recycles, unsigned stream)
{
    return take_block();
}

bool use_pool(void)
{
    static int pool;

    return grow(&pool, TENSOR, false, false, 0);
}
#endif
