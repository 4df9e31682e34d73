/* Tensors inside TensorFlow's pool. Its library fills the pool's vtables by symbol, so exports of
 * the same names take the methods' places. */
#include <stdlib.h>
#include <string.h>

#include "shim/calls/allocator_hook.h"
#include "shim/core/export.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/frameworks/tensorflow/descriptor.h"
#include "shim/frameworks/xla/bfc.h"
#include "shim/frameworks/xla/runs.h"
#include "shim/loader/hooks.h"

/* Some releases give a symbol a version, and others none. */
#define EXPORT_AS(function, name)                                                   \
    EXPORT __typeof__(function) function##_plain __attribute__((alias(#function))); \
    __asm__(".symver " #function "," name "@tensorflow\n"                           \
            ".symver " #function "_plain," name "@MEMTRACK_UNVERSIONED")

/* The pool's methods are called from many places, but its vtable lies in its own library. Those of
 * the first copy of that are kept, and any other's are put in `room`. */
static const struct bfc_methods *methods_of(void *pool, struct bfc_methods *room)
{
    static struct bfc_methods first;
    static _Atomic bool is_claimed, is_kept;
    const void *vtable = *(void **)pool;
    void *allocate = HOOK_BIND(BFC_ALLOCATE, NULL, vtable);

    if (is_kept && first.allocate == allocate)
        return &first;
    *room = (struct bfc_methods){.allocate = allocate,
                                 .free = HOOK_BIND(BFC_FREE, NULL, vtable),
                                 .size_of = HOOK_BIND(BFC_SIZE_OF, NULL, vtable),
                                 .memory_type = HOOK_BIND(BFC_MEMORY_TYPE, NULL, vtable),
                                 .statistics = HOOK_BIND(BFC_STATISTICS, NULL, vtable),
                                 .name = HOOK_BIND(BFC_NAME_LIBSTDCXX, NULL, vtable)};
    if (!atomic_exchange(&is_claimed, true)) {
        first = *room;
        is_kept = true;
    }
    return room;
}

static bool can_follow(const struct bfc_methods *methods)
{
    return process_setup.settings.tensors && methods->allocate && methods->free &&
           methods->size_of && methods->memory_type;
}

EXPORT void *export_bfc_allocate(void *pool, size_t alignment, size_t bytes,
                                 const struct bfc_attributes *attributes)
{
    struct bfc_methods room;
    const struct bfc_methods *methods = methods_of(pool, &room);

    if (can_follow(methods))
        return bfc_allocate(methods, pool, alignment, bytes, attributes);
    return methods->allocate ? methods->allocate(pool, alignment, bytes, attributes) : NULL;
}
EXPORT_AS(export_bfc_allocate, BFC_ALLOCATE);

EXPORT void export_bfc_free(void *pool, void *address)
{
    struct bfc_methods room;
    const struct bfc_methods *methods = methods_of(pool, &room);

    if (can_follow(methods))
        bfc_free(methods, pool, address);
    else if (methods->free)
        methods->free(pool, address);
}
EXPORT_AS(export_bfc_free, BFC_FREE);

/* A tf.function is called "__inference_train_step_42", with another number for each trace. */
static uint32_t frame_of(const char *name)
{
    static const char prefix[] = "__inference_";
    size_t length = strlen(name);

    if (name[0] == '_' && name[1] != '_') /* one of its own, such as "_EagerConst" */
        return 0;
    if (!strncmp(name, "__", 2)) {
        while (length && name[length - 1] >= '0' && name[length - 1] <= '9')
            length--;
        length -= name[length - 1] == '_';
    }
    if (length > strlen(prefix) && !strncmp(name, prefix, strlen(prefix)))
        return runs_add_frame(name + strlen(prefix), length - strlen(prefix), "");
    return runs_add_frame(name, length, "");
}

static struct run_plan plan_of(const char *name)
{
    static const char fillers[] =
        " _EagerConst Fill Cast Mul AddV2 Identity ZerosLike AssignVariableOp RandomUniform "
        "RandomStandardNormal TruncatedNormal StatelessRandomUniformV2 StatelessRandomNormalV2 "
        "StatelessTruncatedNormalV2 Sub RealDiv Sqrt Square ";

    return (struct run_plan){.computes = !runs_is_listed(name, strlen(name), fillers),
                             .frame = frame_of(name)};
}

/* Python runs every operator and function through this, which is part of the C API. Reading the
 * name leaves the status alone. */
EXPORT void export_execute(void *operation, void **results, int *count, void *status)
{
    const void *caller = __builtin_return_address(0);
    __typeof__(export_execute) *next = HOOK_BIND("TFE_Execute", NULL, caller);
    const char *(*name_of)(const void *, void *) = HOOK_BIND("TFE_OpGetName", NULL, caller);
    struct run_plan plan = {0};
    const char *name;
    int run;

    if (!next)
        return;
    if (!process_setup.settings.tensors || !session_is_running()) {
        next(operation, results, count, status);
        return;
    }
    name = name_of ? name_of(operation, status) : NULL;
    if (name)
        plan = plan_of(name);
    run = runs_begin(&plan);
    next(operation, results, count, status);
    runs_end(run);
}
EXPORT_AS(export_execute, "TFE_Execute");

static void mark_request(struct event *event)
{
    const char *chosen = getenv("TF_GPU_ALLOCATOR");

    if (process_setup.settings.tensors &&
        (event->kind == KIND_POOL || (chosen && !strcmp(chosen, "cuda_malloc"))))
        runs_mark_array(event);
}

static const struct allocator_hook allocator = {.framework = &tensorflow_framework,
                                                .mark_request = mark_request};
REGISTER(allocator_hooks, allocator);
