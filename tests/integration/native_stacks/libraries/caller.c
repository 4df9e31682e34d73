/* Stands for any library that allocates. `ask` does so itself; the others go through a hidden
 * function that is named as one of a well-known library's is. */
#include <cuda_runtime_api.h>

#include "tests/support/stacks.h"

static FRAME void request(size_t bytes)
{
#ifdef WITH_DRIVER
    allocate(bytes);
#else
    void *address;

    OK(cudaMalloc(&address, bytes));
#endif
}

FRAME void ask(size_t bytes)
{
    request(bytes);
}

#define LINKED_IN(owner, symbol, callee)                                  \
    __attribute__((visibility("hidden"))) FRAME void symbol(size_t bytes) \
    {                                                                     \
        callee(bytes);                                                    \
    }                                                                     \
    FRAME void ask_##owner(size_t bytes)                                  \
    {                                                                     \
        symbol(bytes);                                                    \
    }

LINKED_IN(nccl, ncclCommInitRank, request)
LINKED_IN(nccl_proxy, _Z16ncclProxyServicePv, request)
LINKED_IN(cublas, cublasCreate_v2, request)
LINKED_IN(cudnn, cudnnCreate, request)
LINKED_IN(cublas_for_cudnn, cudnnRNNForward, cublasCreate_v2)
LINKED_IN(cufft, cufftPlan1d, request)
LINKED_IN(pytorch, _ZN3c104cuda20CUDACachingAllocator9raw_allocEm, request)
LINKED_IN(cupy, __pyx_f_4cupy_4cuda_6memory__malloc, request)
LINKED_IN(jax, _ZN3jax4cuda8AllocateEm, request)
LINKED_IN(paddle, _ZN6paddle6memory10allocation13CUDAAllocator12AllocateImplEm, request)
LINKED_IN(triton, _ZN6triton7runtime8allocateEm, request)
LINKED_IN(tensorrt, _ZN8nvinfer112GpuAllocator8allocateEm, request)
LINKED_IN(lookalike, ncclBenchmark, request)
