/* The allocator asks its settings how to round each request of 512 bytes or more, and does so
 * through its table of imports. */
#include "shim/frameworks/pytorch/requests.h"

#include <stdlib.h>

#include "shim/core/export.h"
#include "shim/core/session.h"
#include "shim/loader/hooks.h"

_Thread_local uint64_t requests_latest;

#define WATCH_ROUNDING(function, name)                                                \
    EXPORT size_t function(size_t request)                                            \
    {                                                                                 \
        static const struct hook hook = {.symbol = (name)};                           \
        size_t (*next)(size_t) = hook_bind(&hook, NULL, __builtin_return_address(0)); \
                                                                                      \
        requests_latest = request;                                                    \
        return next ? next(request) : 0;                                              \
    }                                                                                 \
    __asm__(".symver " #function "," name "@MEMTRACK_UNVERSIONED")

/* roundup_power2_divisions(size_t), of the classes that releases have had it in. */
WATCH_ROUNDING(export_divisions,
               "_ZN3c1016CachingAllocator26AcceleratorAllocatorConfig24roundup_power2_divisionsEm");
WATCH_ROUNDING(
    export_cuda_divisions,
    "_ZN3c104cuda20CUDACachingAllocator19CUDAAllocatorConfig24roundup_power2_divisionsEm");

/* Read late, since scripts set it themselves, and in PyTorch's order. */
uint32_t requests_settings(void)
{
    static const char *const variables[] = {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF",
                                            "PYTORCH_ALLOC_CONF"};
    static _Atomic uint32_t known; /* plus one */
    const char *text = NULL;

    for (size_t i = 0; !known && !text && i < COUNT_OF(variables); i++)
        text = getenv(variables[i]);
    if (!known)
        known = catalog_add_name(&session.catalog, text) + 1;
    return known - 1;
}
