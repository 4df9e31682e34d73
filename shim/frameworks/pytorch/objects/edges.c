#include "shim/frameworks/pytorch/objects/edges.h"

#include "shim/frameworks/pytorch/objects/library.h"
#include "shim/frameworks/pytorch/objects/tensor.h"
#include "shim/holders/python/objects.h"
#include "tracker/ledger/books/training.h"

enum {
    FARTHEST_NODE = 8, /* in words, in an AutogradMeta */
    /* An object of pybind11's: whether it owns its value. If not, that may be gone. */
    INSTANCE_FLAGS = 32,
    INSTANCE_OWNS = 1
};

/* A TensorImpl or a StorageImpl. */
struct impl {
    uint32_t vertex; /* a storage's is its block's */
    int32_t unseen;  /* references */
};

struct reading {
    struct graph *graph;
    struct pause *pause;
    VECTOR(struct impl) impls;
    struct table numbers; /* by address: an index plus one */
    VECTOR(uint32_t) nodes;
    size_t next;
    const char *unreadable; /* the latest: mostly the one that stands for every missing tensor */
};

static struct impl *find_impl(const struct reading *reading, const char *impl)
{
    uint32_t number = table_get(&reading->numbers, (uintptr_t)impl, 0);

    return number ? &reading->impls.items[number - 1] : NULL;
}

static struct impl *add_impl(struct reading *reading, const char *impl, uint32_t vertex)
{
    if (vertex &&
        vector_push(&reading->impls, (struct impl){vertex, (int32_t)impl_references(impl)}))
        reading->graph->is_cut_short |=
            !table_put(&reading->numbers, (uintptr_t)impl, 0, (uint32_t)reading->impls.count);
    return find_impl(reading, impl);
}

static uint32_t link_impl(struct reading *reading, uint32_t from, struct impl *impl)
{
    if (!impl)
        return ROOT;
    impl->unseen--;
    graph_link(reading->graph, from, impl->vertex);
    return impl->vertex;
}

static struct live_block *block_of(const struct reading *reading, const char *storage)
{
    return graph_block_at(reading->graph, storage_address(storage));
}

static void link_storage(struct reading *reading, uint32_t from, const char *storage)
{
    link_impl(reading, from,
              find_impl(reading, storage)
                  ?: add_impl(reading, storage,
                              graph_vertex_of_block(reading->graph, block_of(reading, storage))));
}

static uint32_t link_tensor(struct reading *reading, uint32_t from, const char *impl)
{
    struct vertex native = {impl, .kind = VERTEX_TENSOR, .flags = VERTEX_IS_NATIVE};
    struct impl *known = find_impl(reading, impl);

    if (!known && impl != reading->unreadable && tensor_is_readable(impl, false))
        known = add_impl(reading, impl, graph_add(reading->graph, native));
    if (!known)
        reading->unreadable = impl;
    return link_impl(reading, from, known);
}

static void queue_node(struct reading *reading, uint32_t id)
{
    if (id && !(vertex_at(reading->graph, id)->flags & VERTEX_WAS_QUEUED)) {
        vertex_at(reading->graph, id)->flags |= VERTEX_WAS_QUEUED;
        reading->graph->is_cut_short |= !vector_push(&reading->nodes, id);
    }
}

static void link_node(struct reading *reading, uint32_t from, const char *node)
{
    uint32_t id;

    if (!node || !cpython.PyObject_GC_IsTracked(node))
        return;
    if (!(id = graph_find(reading->graph, node))) {
        cpython.Py_IncRef(node);
        if (pause_keep(reading->pause, node))
            id = graph_add(reading->graph, (struct vertex){node, .kind = VERTEX_NODE});
    }
    graph_link(reading->graph, from, id);
    queue_node(reading, id);
}

/* The node is wrapped as it stands, by the pointer that owns it. */
static void link_node_of(struct reading *reading, uint32_t id, const char *impl)
{
    const char *node = torch.node(&impl), *const *meta = torch.autograd_meta(&impl);

    for (size_t i = 0; node && i < FARTHEST_NODE; i++) {
        if (meta[i] == node) {
            link_node(reading, id, pause_keep(reading->pause, torch.wrap_node(&meta[i])));
            return;
        }
    }
}

static void read_tensor(struct reading *reading, uint32_t id)
{
    struct graph *graph = reading->graph;
    const char *impl = impl_of_vertex(vertex_at(graph, id));
    uint32_t grad;
    struct live_block *block;

    link_storage(reading, id, tensor_storage(impl));
    /* Some views refer to their base twice, for the sake of forward-mode gradients. */
    if (torch.is_view(&impl) && link_tensor(reading, id, *torch.base(&impl)))
        find_impl(reading, *torch.base(&impl))->unseen--;
    if (!graph->has_graphs)
        return;
    if ((grad = link_tensor(reading, id, *torch.grad(impl))) && grad != id) {
        block = block_of(reading, tensor_storage(impl_of_vertex(vertex_at(graph, grad))));
        graph_claim(graph, grad, id);
        if (block && !block->role) {
            block->role = ROLE_GRADIENTS;
            graph_claim(graph, graph_vertex_of_block(graph, block), grad);
        }
    }
    link_node_of(reading, id, impl);
}

static void link_packed(struct reading *reading, uint32_t from, const char *saved, const char *name)
{
    const char *object = pause_keep(reading->pause, cpython.PyObject_GetAttrString(saved, name));

    if (object)
        graph_link(reading->graph, from, graph_find(reading->graph, object));
}

/* pybind11's object starts with a pointer to the SavedVariable, and that with its tensor. With
 * hooks it has none, but what they packed; that is never unpacked. */
static void link_saved(struct reading *reading, uint32_t from, const char *saved)
{
    const char *impl;
    struct live_block *block;

    if (!strstr(type_name(object_type(saved)), "SavedTensor"))
        return;
    impl = POINTER(BODY(const char *, saved, 0), 0);
    if (link_tensor(reading, from, impl)) {
        if ((block = block_of(reading, tensor_storage(impl))))
            block->is_saved = true;
    } else {
        link_packed(reading, from, saved, "data");
        link_packed(reading, from, saved, "unpack_hook");
    }
}

static void read_property(struct reading *reading, uint32_t id, const struct python_getter *getter)
{
    bool is_saved = !strncmp(getter->name, "_raw_saved_", strlen("_raw_saved_"));
    bool is_next = !strcmp(getter->name, "next_functions");
    const char *value;

    if (!is_saved && !is_next && strcmp(getter->name, "variable") != 0)
        return;
    if (!(value = getter->get(vertex_at(reading->graph, id)->object, getter->argument))) {
        cpython.PyErr_Clear();
        return;
    }
    if (object_is(value, TYPE_IS_TUPLE)) {
        for (size_t i = 0; i < object_length(value); i++) {
            if (is_saved)
                link_saved(reading, id, tuple_item(value, i));
            else if (object_is(tuple_item(value, i), TYPE_IS_TUPLE))
                link_node(reading, id, tuple_item(tuple_item(value, i), 0));
        }
    } else if (is_saved) {
        link_saved(reading, id, value);
    } else if (cpython.PyType_IsSubtype(object_type(value), *torch.tensor_class)) {
        link_tensor(reading, id, impl_of_object(value));
    }
    cpython.Py_DecRef(value);
}

/* Only PyTorch's own classes are asked: a job's Function may have properties of any name. */
static void read_node(struct reading *reading, uint32_t id)
{
    const char *type = object_type(vertex_at(reading->graph, id)->object);

    if (cpython.PyType_IsSubtype(type, torch.function_class))
        type = torch.function_class;
    for (const struct python_getter *getter =
             BODY(const struct python_getter *, type, TYPE_GETTERS);
         getter && getter->name; getter++)
        read_property(reading, id, getter);
}

/* A node that no name leads to may be in the middle of being freed, so only a tensor vouches for
 * it. */
static void take_python_objects(struct reading *reading)
{
    struct graph *graph = reading->graph;

    for (uint32_t id = 0, count = (uint32_t)graph->vertices.count; id < count; id++) {
        const struct vertex *vertex = vertex_at(graph, id);
        struct impl *impl;

        if (vertex->kind == VERTEX_STORAGE) {
            link_storage(reading, id, impl_of_object(vertex->object));
        } else if (vertex->kind == VERTEX_NODE && graph->has_graphs && id < graph->named) {
            queue_node(reading, id);
        } else if (vertex->kind == VERTEX_TENSOR &&
                   tensor_is_readable(impl_of_object(vertex->object), true)) {
            tensor_learn_layout(vertex->object);
            if ((impl = add_impl(reading, impl_of_object(vertex->object), id)))
                impl->unseen--;
        }
    }
}

void edges_add(struct graph *graph, struct pause *pause)
{
    struct reading reading = {.graph = graph, .pause = pause};

    graph->has_graphs &= torch.wrap_node && torch.node && torch.autograd_meta && torch.is_node;
    take_python_objects(&reading);
    for (uint32_t id = 0; graph->has_graphs && id < graph->vertices.count; id++) {
        const struct vertex *vertex = vertex_at(graph, id);

        if (vertex->kind == VERTEX_SAVED &&
            BODY(uint8_t, vertex->object, INSTANCE_FLAGS) & INSTANCE_OWNS)
            link_saved(&reading, id, vertex->object);
    }
    /* Tensors go first, so that a huge graph cannot use up the time for them. */
    while ((reading.next < reading.impls.count || reading.nodes.count) && graph_has_time(graph)) {
        if (reading.next == reading.impls.count)
            read_node(&reading, reading.nodes.items[--reading.nodes.count]);
        else if (vertex_at(graph, reading.impls.items[reading.next++].vertex)->kind ==
                 VERTEX_TENSOR)
            read_tensor(&reading, reading.impls.items[reading.next - 1].vertex);
    }
    vector_each (impl, &reading.impls) {
        if (impl->unseen > 0)
            graph_link(graph, UNSEEN, impl->vertex);
    }
    vector_free(&reading.impls);
    vector_free(&reading.nodes);
    table_free(&reading.numbers);
}
