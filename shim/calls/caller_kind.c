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
    enum asker asker;
} owners[] = {
    {"pytorch", ASKER_FRAMEWORK},
    {"cupy", ASKER_ALLOCATOR},
    {"jax", ASKER_ALLOCATOR},
    {"paddle", ASKER_ALLOCATOR},
    {"rmm", ASKER_ALLOCATOR},
    {"librmm", ASKER_ALLOCATOR},
    {"torch_memory_saver", ASKER_ALLOCATOR},
    {"libtensorflow", ASKER_ALLOCATOR},
    {"libonnxruntime", ASKER_ALLOCATOR},
    {"cumem_allocator", ASKER_ALLOCATOR},
    {"libtorch_npu", ASKER_ALLOCATOR},
    {"libmindspore", ASKER_ALLOCATOR},
    {"nccl", ASKER_LIBRARY},
    {"librccl", ASKER_LIBRARY},
    {"librocblas", ASKER_LIBRARY},
    {"libhipblas", ASKER_LIBRARY},
    {"libMIOpen", ASKER_LIBRARY},
    {"libhccl", ASKER_LIBRARY},
    {"libbkcl", ASKER_LIBRARY},
    {"libxpuapi", ASKER_LIBRARY},

    {"cublas", ASKER_LIBRARY},
    {"cudnn", ASKER_LIBRARY},
    {"cufft", ASKER_LIBRARY},
    {"triton", ASKER_LIBRARY},
    {"tensorrt", ASKER_LIBRARY},
    {"libcusolver", ASKER_LIBRARY},
    {"libcusparse", ASKER_LIBRARY},
    {"libcurand", ASKER_LIBRARY},
    {"libcufile", ASKER_LIBRARY},
    {"libcutensor", ASKER_LIBRARY},
    {"libcupti", ASKER_LIBRARY},
    {"libnv", ASKER_LIBRARY},
    {"libnpp", ASKER_LIBRARY},
    {"libuct", ASKER_LIBRARY},
    {"libucc", ASKER_LIBRARY},
    {"libmpi", ASKER_LIBRARY},
    {"libfabric", ASKER_LIBRARY},
};

static bool starts_with(const char *text, const char *start)
{
    return text && !strncmp(text, start, strlen(start));
}

RARE static enum asker classify(const struct stack *stack)
{
    const char *owner = catalog_name(&session.catalog, stack->owner);
    const char *path =
        catalog_name(&session.catalog, catalog_binary(&session.catalog, stack->asker).path);

    if (!owner)
        return ASKER_LIBRARY;
    if (path &&
        (starts_with(basename(path), "libc10_cuda") || starts_with(basename(path), "libc10_hip")))
        return ASKER_ALLOCATOR;
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (starts_with(owner, owners[i].start))
            return owners[i].asker;
    }
    return ASKER_PROGRAM;
}

uint16_t askers_flags(uint32_t stack)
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
    return (uint16_t)((answer - 1) << ASKER_SHIFT);
}
