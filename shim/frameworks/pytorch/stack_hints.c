#include "shim/frameworks/pytorch/stack_hints.h"

#include <string.h>

#include "shim/frameworks/pytorch/kv_names.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

/* A Python frame of a stack. */
struct caller {
    const struct catalog *catalog;
    const struct stack *stack;
    mentions_function *mentions;
    const char *file, *function;
    uint32_t next;  /* where in the stack the search for its own caller starts */
    unsigned depth; /* how many Python frames that is */
};

static bool step_out(struct caller *caller)
{
    while (caller->next < caller->stack->count) {
        struct frame frame = catalog_frame(caller->catalog, caller->stack->frames[caller->next++]);

        caller->file = catalog_name(caller->catalog, frame.file);
        caller->function = catalog_name(caller->catalog, frame.function);
        if (!frame.binary && caller->file && caller->function) {
            caller->depth++;
            return true;
        }
    }
    return false;
}

static bool is_named(const char *function, const char *name)
{
    const char *method = strrchr(function, '.');

    return !strcmp(method ? method + 1 : function, name);
}

/* Past comprehensions, and what `with torch.device(...)` puts between a line and its tensor. */
static bool step_to_function(struct caller *caller)
{
    while (step_out(caller)) {
        if (!contains_any(caller->function,
                          LIST_OF("comp>", "<genexpr>", "<lambda>", "__torch_function__")))
            return true;
    }
    return false;
}

static bool mentions(const struct caller *caller, const char *word)
{
    return caller->mentions && caller->mentions(caller->depth - 1, word);
}

/* A module must call its base's constructor, as an agent that owns a replay buffer need not. */
static bool constructs_module(const struct caller *caller)
{
    return is_named(caller->function, "__init__") && mentions(caller, "__init__");
}

static bool mentions_keys_and_values(const struct caller *caller)
{
    return (mentions(caller, "k_cache") && mentions(caller, "v_cache")) ||
           (mentions(caller, "cache_k") && mentions(caller, "cache_v")) ||
           (mentions(caller, "key_cache") && mentions(caller, "value_cache"));
}

/* By the function that made it. One that may make several kinds of tensor says nothing. */
static enum hint hint_of_maker(struct caller maker)
{
    struct caller outer;
    bool has_outer;

    if (!step_to_function(&maker))
        return HINT_NONE;
    outer = maker;
    has_outer = step_to_function(&outer);
    if (kv_is_made_in(maker.file, maker.function) ||
        (has_outer && kv_is_allocated_by(outer.function)))
        return HINT_KV_CACHE;
    if (strstr(maker.file, "/torch/nn/parameter.py") && is_named(maker.function, "materialize"))
        return HINT_MODEL_SETUP;
    if (is_named(maker.function, "__init__") && mentions_keys_and_values(&maker))
        return mentions(&maker, "Parameter") || mentions(&maker, "mask") ? HINT_NONE
                                                                         : HINT_KV_CACHE;
    return (constructs_module(&maker) || (has_outer && constructs_module(&outer))) &&
                   mentions(&maker, "Parameter") && !mentions(&maker, "kv_cache")
               ? HINT_MODEL_SETUP
               : HINT_NONE;
}

static enum hint hint_of_frame(const struct caller *caller)
{
    static const char *const model_setup[] = {"/torch/nn/modules/",
                                              "/torch/nn/parameter.py",
                                              "/transformers/modeling_utils.py",
                                              "/transformers/core_model_loading.py",
                                              "/accelerate/utils/modeling.py",
                                              "/diffusers/models/model_loading_utils.py",
                                              "/model_executor/model_loader/",
                                              "/srt/model_loader/",
                                              NULL};
    const char *file = caller->file, *function = caller->function;

    if (caller->depth == 1 && strstr(file, "/torch/nn/parallel/distributed.py") &&
        (is_named(function, "_ddp_init_helper") || is_named(function, "_pre_forward")))
        return HINT_GRADIENTS;
    if (strstr(file, "/_fsdp_param.py") && !strstr(function, "grad"))
        return HINT_WEIGHTS;
    if (strstr(file, "/torch/optim/") && !strstr(file, "swa_utils"))
        return HINT_OPTIMIZER;
    if (strstr(file, "/torch/nn/modules/") &&
        (is_named(function, "_call_impl") || is_named(function, "forward")))
        return HINT_FORWARD;
    return contains_any(file, model_setup) ? HINT_MODEL_SETUP : HINT_NONE;
}

/* PyTorch's optimizers make their state before they update it, except for SGD. */
static bool updates_state(const struct caller *caller)
{
    return caller->depth == 1 && !strstr(caller->file, "/sgd.py") &&
           contains_any(caller->function, LIST_OF("_multi_tensor_", "_single_tensor_"));
}

/* The innermost frame that says anything decides, but a layer's file is also where it runs. */
static unsigned hints_of_frames(struct caller caller, bool concatenates)
{
    enum hint hint = HINT_NONE;
    bool is_switched_off = false, is_scratch = false, is_in_forward = false;

    while ((hint <= HINT_MODEL_SETUP || hint == HINT_OPTIMIZER) && step_out(&caller)) {
        enum hint said = hint_of_frame(&caller);

        hint = said == HINT_NONE || hint == HINT_OPTIMIZER ? hint : said;
        is_switched_off |=
            is_named(caller.function, "_use_grad") || is_named(caller.function, "decorate_context");
        is_scratch |= updates_state(&caller);
        is_in_forward |= is_named(caller.function, "forward");
    }
    if (hint == HINT_OPTIMIZER)
        return hint | (is_switched_off ? DETAIL_MAY_BE_CLOSURE : 0) |
               (is_scratch ? DETAIL_SCRATCH : 0);
    /* A hook that collects each layer's outputs would look just like a KV cache. */
    return hint |
           (concatenates && (hint != HINT_FORWARD || is_in_forward) ? DETAIL_CONCATENATED : 0);
}

static bool is_loaded(struct caller caller)
{
    while (step_out(&caller)) {
        if (contains_any(caller.file, LIST_OF("/torch/serialization.py", "/safetensors/torch.py")))
            return true;
    }
    return false;
}

unsigned stack_hints_read(const struct catalog *catalog, const struct stack *stack,
                          enum maker maker, mentions_function *mentions_name)
{
    struct caller start = {.catalog = catalog, .stack = stack, .mentions = mentions_name};
    unsigned hints;
    enum hint made;

    if (maker == MAKER_OF_WORKSPACE)
        return HINT_WORKSPACE;
    hints = hints_of_frames(start, maker == MAKER_CONCATENATES) |
            (maker == MAKER_AUTOCASTS ? DETAIL_AUTOCAST : 0) |
            (maker == MAKER_COPIES ? DETAIL_COPIED : 0) |
            (maker == MAKER_UNSEEN ? DETAIL_NO_NATIVE_FRAMES : 0);
    if ((hints & MARK_HINT) == HINT_NONE && (maker == MAKER_LOADS || is_loaded(start)))
        hints |= DETAIL_LOADED;
    if ((hints & MARK_HINT) > HINT_FORWARD || (made = hint_of_maker(start)) == HINT_NONE)
        return hints;
    return made == HINT_KV_CACHE && (hints & MARK_HINT) == HINT_FORWARD ? hints | DETAIL_KV_CACHE
                                                                        : made;
}
