/* Preloaded beneath the library: the first cuMemAlloc lingers and then fails, and another that
 * arrives meanwhile ends the process. */
#include <stdatomic.h>
#include <unistd.h>

#include "tests/support/case.h"

atomic_int slow_calls;
static atomic_bool first_is_over;

CUresult cuMemAlloc_v2(CUdeviceptr *dptr, size_t bytesize)
{
    if (slow_calls++ == 0) {
        usleep(200 * 1000);
        first_is_over = true;
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    REQUIRE(first_is_over);
    return ((__typeof__(cuMemAlloc_v2) *)dlsym(RTLD_NEXT, "cuMemAlloc_v2"))(dptr, bytesize);
}
