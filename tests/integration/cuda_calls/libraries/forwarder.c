/* A preload that watches allocations and passes them on, as most other tools do. */
#include <cuda_runtime_api.h>

#include "tests/support/case.h"

static void *next_definition(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    REQUIRE(next);
    printf("forwarded %s\n", name);
    return next;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    return ((__typeof__(cuMemAlloc_v2) *)next_definition(__func__))(address, bytes);
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    return ((__typeof__(cudaMalloc) *)next_definition(__func__))(address, bytes);
}
