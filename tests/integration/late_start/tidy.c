/* A library that frees its block only as the process ends. */
#include "tests/support/case.h"

static CUdeviceptr block;

void work(void)
{
    use_device(0);
    block = allocate(8 * MiB);
}

__attribute__((destructor)) static void on_unload(void)
{
    cuMemFree(block); /* the driver has shut down, and says so */
}
