#include "shim/calls/caller_kind.h"

#include <string.h>

#include "shim/core/session.h"
#include "tracker/base/inlining.h"

enum {
    REMEMBERED_STACKS = 1 << 18
};

/* By how the owner's name starts; for an unknown library that is its file's. The frameworks whose
 * pool cannot be told from their kernels count as allocators, since a false alarm costs more. */
static const struct {
    const char *start;
    enum caller_kind kind;
} owners[] = {
    {"pytorch", CALLER_FRAMEWORK},
    {"cupy", CALLER_ALLOCATOR},
    {"jax", CALLER_ALLOCATOR},
    {"paddle", CALLER_ALLOCATOR},
    {"rmm", CALLER_ALLOCATOR},
    {"librmm", CALLER_ALLOCATOR},
    {"torch_memory_saver", CALLER_ALLOCATOR},
    {"libtensorflow", CALLER_ALLOCATOR},
    {"libonnxruntime", CALLER_ALLOCATOR},
    {"cumem_allocator", CALLER_ALLOCATOR},
    {"libtorch_npu", CALLER_ALLOCATOR},
    {"libmindspore", CALLER_ALLOCATOR},
    {"nccl", CALLER_LIBRARY},
    {"librccl", CALLER_LIBRARY},
    {"librocblas", CALLER_LIBRARY},
    {"libhipblas", CALLER_LIBRARY},
    {"libMIOpen", CALLER_LIBRARY},
    {"libhccl", CALLER_LIBRARY},
    {"libbkcl", CALLER_LIBRARY},
    {"libxpuapi", CALLER_LIBRARY},

    {"cublas", CALLER_LIBRARY},
    {"cudnn", CALLER_LIBRARY},
    {"cufft", CALLER_LIBRARY},
    {"triton", CALLER_LIBRARY},
    {"tensorrt", CALLER_LIBRARY},
    {"libcusolver", CALLER_LIBRARY},
    {"libcusparse", CALLER_LIBRARY},
    {"libcurand", CALLER_LIBRARY},
    {"libcufile", CALLER_LIBRARY},
    {"libcutensor", CALLER_LIBRARY},
    {"libcupti", CALLER_LIBRARY},
    {"libnv", CALLER_LIBRARY},
    {"libnpp", CALLER_LIBRARY},
    {"libuct", CALLER_LIBRARY},
    {"libucc", CALLER_LIBRARY},
    {"libmpi", CALLER_LIBRARY},
    {"libfabric", CALLER_LIBRARY},
};

static bool starts_with(const char *text, const char *start)
{
    return text && !strncmp(text, start, strlen(start));
}

RARE static enum caller_kind classify(const struct stack *stack)
{
    const char *owner = catalog_name(&session.catalog, stack->owner);
    const char *path =
        catalog_name(&session.catalog, catalog_binary(&session.catalog, stack->caller).path);

    if (!owner)
        return CALLER_LIBRARY;
    if (path &&
        (starts_with(basename(path), "libc10_cuda") || starts_with(basename(path), "libc10_hip")))
        return CALLER_ALLOCATOR;
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (starts_with(owner, owners[i].start))
            return owners[i].kind;
    }
    return CALLER_PROGRAM;
}

uint16_t caller_kind_flags(uint32_t stack)
{
    /* Each answer plus one. Dense, since the stack's own entry would cost two cache misses. */
    static _Atomic uint8_t known[REMEMBERED_STACKS];
    uint8_t answer =
        stack < REMEMBERED_STACKS ? atomic_load_explicit(&known[stack], memory_order_relaxed) : 0;

    if (!answer) {
        answer = classify(catalog_stack(&session.catalog, stack)) + 1;
        if (stack < REMEMBERED_STACKS)
            known[stack] = answer;
    }
    return (uint16_t)((answer - 1) << CALLER_SHIFT);
}
