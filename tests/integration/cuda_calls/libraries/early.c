/* Holds 8 MiB from its constructor to its destructor. */
#include "tests/support/case.h"

CUdeviceptr early_block;

__attribute__((constructor)) static void allocate_early(void)
{
    use_device(0);
    early_block = allocate(8 * MiB);
}

__attribute__((destructor)) static void free_late(void)
{
    CUresult result = cuMemFree(early_block);
    REQUIRE(result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED);
}
