/* What a Python extension does with the runtime that it is linked to. */
#include <cuda_runtime_api.h>

static void *block;

int plugin_allocate(size_t bytes)
{
    void *address;
    cudaError_t result = cudaMalloc(&address, bytes);

    if (result == cudaSuccess)
        block = address;
    return result;
}

/* An optimiser makes this a jump, so the return address does not lie in the plug-in. */
int plugin_allocate_by_tail_call(size_t bytes)
{
    return cudaMalloc(&block, bytes);
}

int plugin_free(void)
{
    return cudaFree(block);
}

int plugin_last_error(void)
{
    return cudaGetLastError();
}
