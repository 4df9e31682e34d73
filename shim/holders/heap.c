#include "shim/holders/heap.h"

#include "shim/holders/notebook.h"
#include "shim/holders/python/frames.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

/* A path starts at the script's own names where it can. */
enum {
    COST_OF_VARIABLE = 1,
    COST_OF_MODULE = 2,
    COST_OF_PARAMETER = 3,
    COST_OF_LIBRARY = 8
};

enum {
    /* A container of so many waits, so that a dataset cannot use up the search. */
    HUGE_CONTAINER = 100000,
    LONGEST_CHAIN = 16 /* of exceptions */
};

typedef int traverser(const char *object, object_visitor *visit, void *argument);

struct walk {
    struct graph *graph;
    const struct object_reader *reader;
    const char *untracked_class;
    struct notebook notebook;
    struct table kinds; /* by class, plus one */
    VECTOR(uint32_t) waiting;
    uint32_t next, from;
    bool has_stopped;
};

static enum vertex_kind classify(const struct walk *walk, const char *object)
{
    static const struct {
        const char *name;
        enum vertex_kind kind;
    } built_in[] = {
        {"list", VERTEX_SEQUENCE},
        {"tuple", VERTEX_SEQUENCE},
        {"set", VERTEX_SEQUENCE},
        {"frozenset", VERTEX_SEQUENCE},
        {"dict", VERTEX_DICT},
        {"collections.deque", VERTEX_SEQUENCE},
        {"cell", VERTEX_CELL},
        {"function", VERTEX_FUNCTION},
        {"frame", VERTEX_FRAME},
        {"generator", VERTEX_GENERATOR},
        {"coroutine", VERTEX_GENERATOR},
        {"async_generator", VERTEX_GENERATOR},
        {"traceback", VERTEX_TRACEBACK},
        {"BaseException", VERTEX_EXCEPTION},
        {"_thread._local", VERTEX_THREAD_LOCAL},
        {"method", VERTEX_METHOD},
    };

    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (type_is_built_in(object_type(object), built_in[i].name))
            return built_in[i].kind;
    }
    return walk->reader->kind_of(object);
}

static enum vertex_kind kind_of(struct walk *walk, const char *object)
{
    uint32_t known = table_get(&walk->kinds, (uintptr_t)object_type(object), 0);

    if (!known)
        (void)table_put(&walk->kinds, (uintptr_t)object_type(object), 0,
                        known = classify(walk, object) + 1);
    return known - 1;
}

/* The collector tracks whatever could lead to a tensor, but for one class of the framework's. */
static uint32_t vertex_of(struct walk *walk, const char *object)
{
    uint32_t id;

    if (!object || (!object_is_container(object) && object_type(object) != walk->untracked_class))
        return ROOT;
    if ((id = graph_find(walk->graph, object)))
        return id;
    id = graph_add(
        walk->graph,
        (struct vertex){object, .outside = object_references(object), .kind = kind_of(walk, object),
                        .flags = object_is(object, TYPE_IS_CLASS) ? VERTEX_IS_CLASS : 0});
    walk->has_stopped |= !id;
    return id;
}

/* Nearly everything leads to a module. Each is a root, so those edges would add nothing. */
static int follow(const char *object, void *argument)
{
    struct walk *walk = argument;
    uint32_t id = vertex_of(walk, object);

    if (vertex_at(walk->graph, id)->kind > VERTEX_NAMESPACE)
        walk->has_stopped |= !graph_link(walk->graph, walk->from, id);
    return walk->has_stopped |= !graph_has_time(walk->graph);
}

static bool follow_named(struct named_object named, void *walk)
{
    return follow(named.object, walk);
}

/* The reference is explained, but holds nothing. */
static int pass_over(const char *object, void *argument)
{
    struct walk *walk = argument;
    struct vertex *vertex;
    uint32_t id = vertex_of(walk, object);

    if ((vertex = vertex_at(walk->graph, id))->kind > VERTEX_NAMESPACE)
        vertex->outside--;
    return walk->has_stopped;
}

static bool follow_unless_alias(struct named_object named, void *argument)
{
    const struct walk *walk = argument;

    return (notebook_is_alias(walk->graph->outputs, named) ? pass_over : follow)(named.object,
                                                                                 argument);
}

/* False for any but IPython's own. */
static bool expand_in_notebook(struct walk *walk, struct vertex vertex, traverser *traverse)
{
    const char *whole = vertex.flags & VERTEX_IS_PART ? vertex_at(walk->graph, vertex.owner)->object
                                                      : vertex.object;

    for (size_t i = 0; walk->notebook.outputs && i < COUNT_OF(walk->notebook.keepers); i++) {
        if (whole == walk->notebook.keepers[i])
            traverse(vertex.object, pass_over, walk);
        else if (vertex.object == walk->notebook.namespaces[i])
            dict_visit(vertex.object, follow_unless_alias, walk);
        else
            continue;
        return true;
    }
    return false;
}

static void mark_part(struct walk *walk, const char *object)
{
    graph_mark_part(walk->graph, object, walk->from);
}

static bool mark_dict_of_thread(struct named_object item, void *walk)
{
    if (object_is(item.object, TYPE_IS_DICT) && vertex_of(walk, item.object))
        mark_part(walk, item.object);
    return false;
}

/* It has a dictionary of the threads' dictionaries. */
static int mark_dicts_of_threads(const char *object, void *walk)
{
    mark_dict_of_thread((struct named_object){.object = object}, walk);
    return dict_visit(object, mark_dict_of_thread, walk);
}

static void expand(struct walk *walk, uint32_t id)
{
    struct vertex vertex = *vertex_at(walk->graph, id);
    size_t edges = walk->graph->edges.count;
    traverser *traverse;

    if (vertex.kind < VERTEX_NAMESPACE)
        return;
    walk->from = id;
    traverse = BODY(void *, object_type(vertex.object), TYPE_TRAVERSE);
    if (traverse && !expand_in_notebook(walk, vertex, traverse))
        traverse(vertex.object, follow, walk);
    /* Some tensors hide their attributes from the collector while native code shares them. */
    if (vertex.kind == VERTEX_TENSOR && walk->graph->edges.count == edges) {
        follow(object_dict(vertex.object), walk);
        object_visit_attributes(vertex.object, follow_named, walk);
    }
    mark_part(walk, object_dict(vertex.object));
    if (vertex.kind == VERTEX_THREAD_LOCAL && traverse)
        traverse(vertex.object, mark_dicts_of_threads, walk);
    if (vertex.kind == VERTEX_FUNCTION)
        mark_part(walk, POINTER(vertex.object, cpython.offsets.closure));
    if (vertex.kind == VERTEX_GENERATOR && cpython.layout->minor < 11)
        mark_part(walk, frame_of_generator(vertex.object));
}

static void expand_all(struct walk *walk)
{
    while (!walk->has_stopped) {
        const struct vertex *vertex = vertex_at(walk->graph, walk->next);

        if (walk->next == walk->graph->vertices.count && !walk->waiting.count)
            return;
        if (walk->next == walk->graph->vertices.count)
            expand(walk, walk->waiting.items[--walk->waiting.count]);
        else if ((vertex->kind == VERTEX_DICT || vertex->kind == VERTEX_SEQUENCE) &&
                 object_length(vertex->object) >= HUGE_CONTAINER &&
                 vector_push(&walk->waiting, walk->next))
            walk->next++;
        else
            expand(walk, walk->next++);
    }
}

static uint32_t add_root(struct walk *walk, struct vertex vertex, struct root root)
{
    uint32_t id;

    vertex.root = (uint32_t)walk->graph->roots.count;
    id = vector_push(&walk->graph->roots, root) ? graph_add(walk->graph, vertex) : ROOT;
    walk->has_stopped |= !id || !graph_link(walk->graph, ROOT, id);
    return id;
}

static void add_namespace(struct walk *walk, const char *dict, const char *name)
{
    if (object_is(dict, TYPE_IS_DICT) && !graph_find(walk->graph, dict))
        add_root(walk, (struct vertex){dict, .kind = VERTEX_NAMESPACE},
                 (struct root){name, .cost = name ? COST_OF_MODULE : 0});
}

static void add_opaque(struct walk *walk, const char *object)
{
    if (!graph_find(walk->graph, object))
        graph_add(walk->graph, (struct vertex){object, .kind = VERTEX_OPAQUE});
}

static bool add_module(struct named_object module, void *walk)
{
    if (type_is_built_in(object_type(module.object), "module")) {
        add_namespace(walk, object_dict(module.object), module.key);
        add_opaque(walk, module.object);
    }
    return false;
}

/* This comes before any variable is followed, so that no root is taken for a plain object. */
static void add_namespaces_of(struct walk *walk, const char *frame)
{
    add_namespace(walk, POINTER(frame, cpython.offsets.globals), NULL);
    if (!(FIELD(int32_t, frame_code(frame), cpython.offsets.code_flags) & CODE_HAS_FAST_LOCALS))
        add_namespace(walk, POINTER(frame, cpython.offsets.locals), NULL);
    if (cpython.layout->minor < 11)
        add_opaque(walk, frame);
}

struct variables {
    struct walk *walk;
    struct root root;
    int32_t parameters; /* that are still to come */
};

static bool add_variable(struct named_object variable, void *argument)
{
    struct variables *variables = argument;
    struct walk *walk = variables->walk;
    struct root root = {variable.key, variables->root.function,
                        variables->root.cost + (variables->parameters-- > 0) * COST_OF_PARAMETER};

    /* What a library was passed has a name of the job's, or else is only in flight. */
    if (root.cost == COST_OF_LIBRARY + COST_OF_PARAMETER || !variable.object ||
        !object_is_container(variable.object))
        return false;
    walk->from =
        add_root(walk,
                 (struct vertex){.kind = VERTEX_VARIABLE,
                                 .flags = root.cost > COST_OF_VARIABLE ? VERTEX_IS_TRANSIENT : 0},
                 root);
    return !walk->from || follow(variable.object, walk);
}

static void add_variables_of(struct walk *walk, const char *frame)
{
    const char *code = frame_code(frame);
    const char *file = object_text(POINTER(code, cpython.layout->code.file));
    bool is_library = file && contains_any(file, LIST_OF("-packages/", "/lib/python3", "<frozen "));
    struct variables variables = {walk,
                                  {.function = POINTER(code, cpython.layout->code.name),
                                   .cost = is_library ? COST_OF_LIBRARY : COST_OF_VARIABLE},
                                  code_parameters(code)};

    frame_visit_variables(frame, add_variable, &variables);
}

/* A job may have raised an error of its own from the first. An earlier failure is a holder. */
static void each_frame(struct walk *walk, const char *error,
                       void (*add)(struct walk *, const char *frame))
{
    /* There, a thread's frame stays current while its variables are freed. */
    bool is_first_3_11 = cpython.interpreter->version >> 8 == 0x030b00;

    for (const char *thread = NULL; (thread = threads_next(thread));) {
        if (is_first_3_11 && thread != cpython.interpreter->own_thread_state())
            continue;
        for (const char *frame = frame_of_thread(thread); frame; frame = frame_caller(frame))
            add(walk, frame);
    }
    for (size_t i = 0; i < LONGEST_CHAIN && object_is(error, TYPE_IS_EXCEPTION); i++) {
        for (const char *entry = POINTER(error, cpython.offsets.traceback);
             entry && type_is_built_in(object_type(entry), "traceback");
             entry = BODY(const char *, entry, TRACEBACK_NEXT)) {
            add_opaque(walk, entry);
            add(walk, frame_of_object(BODY(const char *, entry, TRACEBACK_FRAME)));
        }
        if (strstr(type_name(object_type(error)), "OutOfMemory"))
            break;
        error = POINTER(error, cpython.offsets.traceback + sizeof error);
    }
}

void heap_walk(struct graph *graph, const struct pause *pause, const struct object_reader *reader,
               const char *error)
{
    const char *modules = cpython.PyImport_GetModuleDict(),
               *script = dict_find(modules, "__main__");
    struct walk walk = {
        .graph = graph, .reader = reader, .untracked_class = reader->untracked_class()};

    walk.notebook = notebook_of(script ? object_dict(script) : NULL);
    graph->outputs = walk.notebook.outputs;
    add_namespace(&walk, script ? object_dict(script) : NULL, NULL);
    dict_visit(modules, add_module, &walk);
    each_frame(&walk, error, add_namespaces_of);
    each_frame(&walk, error, add_variables_of);
    expand_all(&walk);
    graph->named = (uint32_t)graph->vertices.count;
    graph->is_cut_short |= !pause->has_all_objects;
    for (size_t i = 0; !graph->is_cut_short && i < pause->objects.count; i++)
        vertex_of(&walk, pause->objects.items[i]);
    if (!graph->is_cut_short)
        expand_all(&walk);
    table_free(&walk.kinds);
    vector_free(&walk.waiting);
}

void heap_read_optimizers(struct graph *graph, const struct pause *pause,
                          const struct object_reader *reader)
{
    struct walk walk = {.graph = graph, .reader = reader};

    vector_each (object, &pause->objects) {
        if (kind_of(&walk, *object) == VERTEX_OPTIMIZER)
            reader->read_optimizer(graph, *object);
    }
    table_free(&walk.kinds);
}
