#include "shim/frameworks/pytorch/phases.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/core/session.h"
#include "shim/frameworks/pytorch/workspaces.h"
#include "shim/loader/objects/modules.h"
#include "tracker/base/units.h"
#include "tracker/events/marks.h"

/* These only read a thread-local variable. */
#define GRAPH_TASK_ID "_ZN5torch8autograd25get_current_graph_task_idEv"
#define GRAD_MODE "_ZN3c108GradMode10is_enabledEv"
#define NEXT_NODE "_ZN2at15sequence_number4peekEv"

enum {
    CACHED_HINTS = 1 << 21,
    /* An optimizer that switches gradients off: where they are on, it is running its closure. */
    OPTIMIZER_OR_CLOSURE = MARK_HINT + 1,
    /* An operation makes its node first, and then its copies, outputs and statistics. */
    TENSORS_OF_A_NODE = 5
};

static int (*_Atomic graph_task_id)(void);
static bool (*_Atomic grad_mode)(void);
static uint64_t (*_Atomic next_node)(void);
static _Atomic bool has_searched;

/* MARK_PRESENT once the thread has made a tensor, so that no other is ever sent into PyTorch. */
static _Thread_local uint8_t thread_marks;

static void *find_functions(const struct module_list *list, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < list->count; i++) {
        workspaces_find_makers(&list->items[i]);
        if (!grad_mode)
            grad_mode = (bool (*)(void))module_function(&list->items[i], GRAD_MODE, NULL);
        if (!next_node)
            next_node = (uint64_t(*)(void))module_function(&list->items[i], NEXT_NODE, NULL);
        if (!graph_task_id)
            graph_task_id = (int (*)(void))module_function(&list->items[i], GRAPH_TASK_ID, NULL);
    }
    return NULL;
}

static bool is_named(const char *function, const char *name)
{
    const char *method = strrchr(function, '.');

    return !strcmp(method ? method + 1 : function, name);
}

static enum hint hint_of_frame(const char *file, const char *function, bool is_innermost)
{
    static const char *const model_setup[] = {"/torch/nn/modules/",
                                              "/torch/nn/parameter.py",
                                              "/transformers/modeling_utils.py",
                                              "/transformers/core_model_loading.py",
                                              "/accelerate/utils/modeling.py",
                                              NULL};

    if (is_innermost && strstr(file, "/torch/nn/parallel/distributed.py") &&
        (is_named(function, "_ddp_init_helper") || is_named(function, "_pre_forward")))
        return HINT_GRADIENTS;
    if (strstr(file, "/_fsdp_param.py") && !strstr(function, "grad"))
        return HINT_WEIGHTS;
    if (strstr(file, "/torch/optim/") && !strstr(file, "swa_utils"))
        return HINT_OPTIMIZER;
    if (strstr(file, "/torch/nn/modules/module.py") && is_named(function, "_call_impl"))
        return HINT_FORWARD;
    return contains_any(file, model_setup) ? HINT_MODEL_SETUP : HINT_NONE;
}

/* The innermost frame that says anything decides, but a layer's file is also where it runs. */
static unsigned hint_of_stack(const struct stack *stack)
{
    enum hint hint = HINT_NONE;
    bool is_innermost = true, is_switched_off = false;

    if (workspaces_made_by(stack))
        return HINT_WORKSPACE;
    for (uint32_t i = 0; i < stack->count && (hint <= HINT_MODEL_SETUP || hint == HINT_OPTIMIZER);
         i++) {
        struct frame frame = catalog_frame(&session.catalog, stack->frames[i]);
        const char *file = catalog_name(&session.catalog, frame.file);
        const char *function = catalog_name(&session.catalog, frame.function);
        enum hint said;

        if (frame.binary || !file || !function)
            continue;
        said = hint_of_frame(file, function, is_innermost);
        hint = said == HINT_NONE || hint == HINT_OPTIMIZER ? hint : said;
        is_switched_off |=
            is_named(function, "_use_grad") || is_named(function, "decorate_context");
        is_innermost = false;
    }
    return hint == HINT_OPTIMIZER && is_switched_off ? OPTIMIZER_OR_CLOSURE : hint;
}

static unsigned hint_of(uint32_t stack)
{
    static _Atomic uint8_t known[CACHED_HINTS]; /* plus one */
    uint8_t hint;

    if (stack >= CACHED_HINTS)
        return HINT_NONE;
    if (!(hint = atomic_load_explicit(&known[stack], memory_order_relaxed)))
        known[stack] = hint = hint_of_stack(catalog_stack(&session.catalog, stack)) + 1;
    return hint - 1;
}

uint8_t phases_mark_death(void)
{
    if (!thread_marks)
        return 0;
    return thread_marks | (graph_task_id() >= 0 ? MARK_BACKWARD : 0) |
           (grad_mode() ? MARK_RECORDING : 0);
}

/* Gradients may be on with nothing that needs them, so only a new node shows a graph. Outside a
 * layer, the tensors after the first are more likely the script's own. */
static uint8_t mark_of_graph(uint8_t marks, unsigned hint)
{
    static _Thread_local uint64_t last_node;
    static _Thread_local uint8_t left;
    uint64_t node;

    if ((marks & (MARK_BACKWARD | MARK_RECORDING)) != MARK_RECORDING || hint == HINT_WORKSPACE ||
        !next_node)
        return 0;
    node = next_node();
    left = node != last_node ? TENSORS_OF_A_NODE : left && hint == HINT_FORWARD ? left - 1 : 0;
    last_node = node;
    return left ? MARK_IN_GRAPH : 0;
}

uint8_t phases_mark_birth(uint32_t stack)
{
    unsigned hint;
    uint8_t marks;

    if (!thread_marks) {
        if (!has_searched) {
            modules_visit(find_functions, NULL);
            has_searched = true;
        }
        if (!graph_task_id || !grad_mode)
            return 0;
        thread_marks = MARK_PRESENT | (syscall(SYS_gettid) == getpid() ? MARK_DRIVER : 0);
    }
    hint = hint_of(stack);
    if (hint == OPTIMIZER_OR_CLOSURE)
        hint = grad_mode() ? HINT_NONE : HINT_OPTIMIZER;
    if (hint == HINT_FORWARD && !(thread_marks & MARK_DRIVER) && graph_task_id() < 0)
        thread_marks |= MARK_DRIVER;
    marks = phases_mark_death();
    return marks | hint | mark_of_graph(marks, hint);
}
