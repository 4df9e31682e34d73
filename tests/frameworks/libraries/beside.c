/* A library with a runtime of its own linked in, as NCCL and cuBLAS have. */
#include <cuda_runtime_api.h>

void *beside_allocate(size_t bytes)
{
    void *address;

    return cudaMalloc(&address, bytes) == cudaSuccess ? address : NULL;
}
