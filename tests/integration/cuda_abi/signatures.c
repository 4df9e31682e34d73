/* Compiles only if every function that we hook or call has the type that NVIDIA declares. */
#define __CUDA_API_VERSION_INTERNAL /* declares each variant under its own name */
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <cuda_runtime_api.h>

#include "shim/vendors/cuda/functions.h"

/* An empty list of types means (void). */
#define TYPES(...) TYPES_##__VA_OPT__(SOME)(__VA_ARGS__)
#define TYPES_(...) void
#define TYPES_SOME(...) __VA_ARGS__

#define CHECK(result, symbol, ...)                                                               \
    _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), result(TYPES(__VA_ARGS__))), \
                   #symbol);

#define DRIVER_HOOK(symbol, since, effect, body, ...) CHECK(CUresult, symbol, __VA_ARGS__)
CUDA_DRIVER_HOOKS(DRIVER_HOOK)

#define RUNTIME_HOOK(symbol, since, effect, body, ...) CHECK(cudaError_t, symbol, __VA_ARGS__)
CUDA_RUNTIME_HOOKS(RUNTIME_HOOK)

#define QUERY(symbol, ...) CHECK(CUresult, symbol, __VA_ARGS__)
CUDA_QUERIES(QUERY)

_Static_assert(sizeof(CUgraphEdgeData) == sizeof(CUgraphNode), "branches.c gives each a word");
_Static_assert(CUDA_KNOWN_VERSION == CUDA_VERSION, "the lists are checked against these headers");
