#include "tools/simulator/driver/state/context.h"

enum {
    MAX_DEPTH = 64
};

static _Thread_local struct context *stack[MAX_DEPTH];
static _Thread_local int depth;

struct context *context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

CUresult context_status(void)
{
    REQUIRE(depth, INVALID_CONTEXT);
    return context_current()->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

struct device *context_device(void)
{
    return context_status() == CUDA_SUCCESS ? context_current()->device : NULL;
}

bool context_stack_is_full(void)
{
    return depth == MAX_DEPTH;
}

void context_push(struct context *context)
{
    stack[depth++] = context;
}

void context_pop(void)
{
    depth -= depth > 0;
}
