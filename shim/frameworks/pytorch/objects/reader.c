/* Tells a search which objects are PyTorch's, and what its models and optimizers own. */
#include "shim/frameworks/pytorch/objects/edges.h"
#include "shim/frameworks/pytorch/objects/library.h"
#include "shim/frameworks/pytorch/objects/tensor.h"
#include "shim/frameworks/pytorch/phases.h"
#include "shim/frameworks/pytorch/prompts.h"
#include "shim/holders/python/frames.h"
#include "shim/stacks/python/code.h"
#include "tracker/ledger/books/training.h"

enum {
    DEEPEST_NESTING = 3 /* of subclasses that wrap tensors, and of an optimizer's state */
};

/* Found anew for each search. */
static const char *model_class, *optimizer_class, *saved_class;

static bool derives(const char *type, const char *base)
{
    return base && cpython.PyType_IsSubtype(type, base);
}

static enum vertex_kind kind_of(const char *object)
{
    const char *type = object_type(object);

    if (derives(type, *torch.tensor_class))
        return VERTEX_TENSOR;
    if (derives(type, torch.storage_class ? *torch.storage_class : NULL))
        return VERTEX_STORAGE;
    if (derives(type, torch.function_class) || (torch.is_node && torch.is_node(object)))
        return VERTEX_NODE;
    if (type == saved_class)
        return VERTEX_SAVED;
    return derives(type, model_class)       ? VERTEX_MODEL
           : derives(type, optimizer_class) ? VERTEX_OPTIMIZER
                                            : VERTEX_INSTANCE;
}

static const char *untracked_class(void)
{
    return saved_class;
}

struct claim {
    struct graph *graph;
    uint32_t owner;
    enum role role;
    unsigned depth;
};

static bool claim_object(struct named_object named, void *argument)
{
    const struct claim *claim = argument;
    enum vertex_kind kind = kind_of(named.object);
    uint32_t id = graph_find(claim->graph, named.object);
    struct claim inner = {claim->graph, id, claim->role, claim->depth + 1};
    struct live_block *block = NULL;

    if (claim->depth > DEEPEST_NESTING)
        return false;
    if (kind == VERTEX_TENSOR && tensor_is_readable(impl_of_object(named.object), true))
        block = graph_block_at(claim->graph,
                               storage_address(tensor_storage(impl_of_object(named.object))));
    if (block && claim->role)
        block->role = claim->role;
    if (block && id)
        graph_claim(claim->graph, graph_vertex_of_block(claim->graph, block), id);
    /* Such as a DTensor, whose block is that of a tensor inside it. */
    if (kind == VERTEX_TENSOR && !block)
        object_visit_attributes(named.object, claim_object, &inner);
    else if (claim->role == ROLE_OPTIMIZER)
        dict_visit(named.object, claim_object, &inner);
    if (kind == VERTEX_TENSOR || (kind == VERTEX_MODEL && !claim->depth) ||
        (claim->role == ROLE_OPTIMIZER && object_is(named.object, TYPE_IS_DICT)))
        graph_claim(claim->graph, id, claim->owner);
    return false;
}

/* A buffer may be anything, such as a KV cache. */
static void read_model(struct graph *graph, uint32_t id)
{
    static const char *const parts[] = {"_parameters", "_buffers", "_modules"};

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *dict = object_attribute(vertex_at(graph, id)->object, parts[i]);
        uint32_t part = graph_mark_part(graph, dict, id);

        if (part)
            dict_visit(dict, claim_object,
                       &(struct claim){graph, part, i ? ROLE_UNKNOWN : ROLE_WEIGHTS, 0});
    }
}

static void read_optimizer(struct graph *graph, const char *optimizer)
{
    const char *state = object_attribute(optimizer, "state");
    const char *groups = object_attribute(optimizer, "param_groups");

    dict_visit(state, claim_object,
               &(struct claim){graph, state ? graph_find(graph, state) : ROOT, ROLE_OPTIMIZER, 0});
    for (size_t i = 0; i < list_length(groups); i++) {
        const char *weights = dict_find(list_item(groups, i), "params");

        for (size_t j = 0; j < list_length(weights); j++)
            claim_object((struct named_object){.object = list_item(weights, j)},
                         &(struct claim){graph, ROOT, ROLE_WEIGHTS, 0});
    }
}

static void read_tensors(struct graph *graph, struct pause *pause)
{
    for (uint32_t id = 0; id < graph->named && graph_has_time(graph); id++) {
        if (vertex_at(graph, id)->kind == VERTEX_MODEL)
            read_model(graph, id);
    }
    for (uint32_t id = 0; id < graph->named && graph_has_time(graph); id++) {
        if (vertex_at(graph, id)->kind == VERTEX_OPTIMIZER)
            read_optimizer(graph, vertex_at(graph, id)->object);
    }
    edges_add(graph, pause);
}

/* PyTorch starts every pass through this attribute, as do libraries that go round its checks. */
static bool runs_pass(const char *thread)
{
    for (const char *frame = frame_of_thread(thread); frame; frame = frame_caller(frame)) {
        if (python_code_mentions(cpython.interpreter, frame_code(frame), "_execution_engine"))
            return true;
    }
    return false;
}

static bool has_several_devices(const struct graph *graph)
{
    vector_each (block, &graph->blocks) {
        if (block->device != graph->blocks.items->device)
            return true;
    }
    return false;
}

/* A pass that native code began shows only in its tensors. One that has just failed may still be
 * running on its other devices. */
static bool is_in_backward(const struct graph *graph)
{
    const char *own = cpython.interpreter->own_thread_state();
    bool was_active = prompts_take(PROMPT_SAW_BACKWARD);

    if (graph)
        return was_active || (has_several_devices(graph) && runs_pass(own));
    model_class = module_attribute("torch.nn.modules.module", "Module");
    optimizer_class = module_attribute("torch.optim.optimizer", "Optimizer");
    saved_class = module_attribute("torch._C._autograd", "SavedTensor");
    for (const char *thread = NULL; (thread = threads_next(thread));) {
        if (thread != own && runs_pass(thread))
            return true;
    }
    return phases_in_backward();
}

static const struct object_reader reader = {
    .is_ready = torch_is_ready,
    .listen_for_errors = torch_listen_for_errors,
    .is_inside_pass = phases_in_backward,
    .is_in_backward = is_in_backward,
    .kind_of = kind_of,
    .untracked_class = untracked_class,
    .read_tensors = read_tensors,
    .read_optimizer = read_optimizer,
    .was_changed = tensor_was_changed,
    .write_shape = tensor_write_shape,
};
REGISTER(object_readers, reader);
