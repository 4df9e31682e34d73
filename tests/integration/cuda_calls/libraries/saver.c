/* A preload that replaces cudaMalloc with VMM calls, as torch_memory_saver does. */
#include <cuda_runtime_api.h>

#include "tests/support/case.h"

static struct block {
    CUdeviceptr address;
    CUmemGenericAllocationHandle handle;
    size_t bytes;
} blocks[16];
static size_t count;

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    REQUIRE(count < COUNT(blocks));
    struct block *block = &blocks[count++];

    printf("replaced cudaMalloc\n");
    use_device(0);
    *block = (struct block){reserve_addresses(bytes), new_handle(bytes, on_device(0)), bytes};
    OK(cuMemMap(block->address, bytes, 0, block->handle, 0));
    *address = as_pointer(block->address);
    return cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    printf("replaced cudaFree\n");
    for (struct block *block = blocks; block < blocks + count; block++) {
        if (as_pointer(block->address) == address) {
            OK(cuMemUnmap(block->address, block->bytes));
            OK(cuMemRelease(block->handle));
            return cudaSuccess;
        }
    }
    return cudaErrorInvalidValue;
}
