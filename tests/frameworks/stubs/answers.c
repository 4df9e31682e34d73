/* The few functions of cuBLAS and NVRTC whose outputs PyTorch reads. They replace the
 * generated stubs, which return success and write nothing. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The real one takes a workspace for each handle, outside PyTorch's allocator. */
int cublasCreate_v2(void **handle)
{
    const char *bytes = getenv("SIM_CUBLAS_WORKSPACE");
    int (*allocate)(void **, size_t);

    *handle = malloc(1); /* PyTorch tells its threads' handles apart */
    if (!bytes)
        return 0;
    allocate = (int (*)(void **, size_t))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
    return allocate(handle, strtoull(bytes, NULL, 10)) ? -1 : 0;
}

/* One algorithm, which needs no workspace. */
int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                   void *d, void *preference, int wanted, void *results, int *found)
{
    enum {
        RESULT_SIZE = 96
    }; /* of cublasLtMatmulHeuristicResult_t */

    memset(results, 0, RESULT_SIZE);
    *found = 1;
    return 0;
}

int nvrtcVersion(int *major, int *minor)
{
    *major = 13;
    *minor = 2;
    return 0;
}

int nvrtcGetCUBINSize(void *program, size_t *size)
{
    *size = 1;
    return 0;
}

int nvrtcGetPTXSize(void *program, size_t *size)
{
    return nvrtcGetCUBINSize(program, size);
}
