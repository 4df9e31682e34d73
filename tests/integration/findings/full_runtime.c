/* A runtime's first call makes a context on the way. */
#include <cuda_runtime_api.h>

#include "tests/support/case.h"

static void first_malloc(void)
{
    void *address;

    EXPECT(cudaMalloc(&address, MiB), cudaErrorMemoryAllocation);
    EXPECT(cudaGetLastError(), cudaErrorMemoryAllocation);
}

static void first_free(void)
{
    EXPECT(cudaFree(NULL), cudaErrorMemoryAllocation);
}

static void ignores_errors(void)
{
    void *address;

    first_free();
    first_malloc();
    EXPECT(cudaDeviceSynchronize(), cudaErrorMemoryAllocation);
    EXPECT(cudaMalloc(&address, 2 * MiB), cudaErrorMemoryAllocation);
    EXPECT(cudaFree(NULL), cudaErrorMemoryAllocation);
}

MAIN(CASE(first_malloc), CASE(first_free), CASE(ignores_errors))
