/* An allocator whose memory can be put to sleep. It is preloaded in the place of cudaMalloc, as
 * torch_memory_saver is, or plugged into a PyTorch pool, as vLLM's is. For one thread. */
#include <cuda_runtime_api.h>

#include "tests/support/case.h"

static struct segment {
    CUdeviceptr address;
    CUmemGenericAllocationHandle handle; /* 0 while it sleeps */
    size_t bytes;
    int tag;
} segments[256];
static size_t count;
static int current_tag;

static void give_memory(struct segment *segment)
{
    CUmemAccessDesc access = {on_device(0), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

    if (segment->handle || !segment->address)
        return;
    segment->handle = new_handle(segment->bytes, on_device(0));
    OK(cuMemMap(segment->address, segment->bytes, 0, segment->handle, 0));
    OK(cuMemSetAccess(segment->address, segment->bytes, &access, 1));
}

static void take_memory(struct segment *segment)
{
    if (!segment->handle)
        return;
    OK(cuMemUnmap(segment->address, segment->bytes));
    OK(cuMemRelease(segment->handle));
    segment->handle = 0;
}

void sleeper_use_tag(int tag)
{
    current_tag = tag;
}

void sleeper_set_awake(int tag, bool awake)
{
    for (struct segment *segment = segments; segment < segments + count; segment++) {
        if (segment->tag == tag)
            (awake ? give_memory : take_memory)(segment);
    }
}

void *sleeper_allocate(size_t bytes)
{
    REQUIRE(count < COUNT(segments));
    struct segment *segment = &segments[count++];

    *segment = (struct segment){reserve_addresses(bytes), 0, bytes, current_tag};
    give_memory(segment);
    return as_pointer(segment->address);
}

void sleeper_free(void *address)
{
    for (struct segment *segment = segments; address && segment < segments + count; segment++) {
        if (as_pointer(segment->address) == address) {
            take_memory(segment);
            OK(cuMemAddressFree(segment->address, segment->bytes));
            segment->address = 0;
        }
    }
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    use_device(0);
    *address = sleeper_allocate(bytes);
    return cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    sleeper_free(address);
    return cudaSuccess;
}
