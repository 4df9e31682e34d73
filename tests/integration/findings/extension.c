/* Built once as someone's own extension, and once under a vendor's name. */
#include <cuda.h>

int keep(size_t bytes)
{
    CUdeviceptr address;

    return cuMemAlloc(&address, bytes);
}

int operator_with_scratch(size_t bytes)
{
    CUdeviceptr scratch;

    return cuMemAlloc(&scratch, bytes) || cuMemFree(scratch);
}

int operator_with_pooled_scratch(size_t bytes)
{
    CUdeviceptr scratch;

    return cuMemAllocAsync(&scratch, bytes, NULL) || cuMemFreeAsync(scratch, NULL);
}
