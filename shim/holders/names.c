#include "shim/holders/names.h"

#include "shim/holders/notebook.h"
#include "shim/holders/python/frames.h"

enum {
    MOST_STEPS = 16,
    /* Past these, it is more likely a token or a record's number than a name. */
    LONGEST_NAME = 64,
    LONGEST_WORD = 28,
    MOST_DIGITS = 5
};

#define DIGITS "0123456789"

struct lookup {
    const char *object;
    unsigned to_skip; /* of its names */
    struct named_object found;
    const char *outputs; /* as in the graph */
};

static bool looks_like_name(const char *text)
{
    size_t digits = 0, word = 0;

    for (const char *at = text; *at; at++) {
        digits += strchr(DIGITS, *at) != NULL;
        word = *at == '_' || *at == '.' ? 0 : word + 1;
        if (digits > MOST_DIGITS || word > LONGEST_WORD || at - text >= LONGEST_NAME)
            return false;
    }
    return true;
}

static const char *identifier(const char *object)
{
    const char *text = object_text(object);

    return text && cpython.PyUnicode_IsIdentifier(object) > 0 && looks_like_name(text) ? text
                                                                                       : NULL;
}

/* Of a module or a class, which may have dots in it. */
static const char *dotted_name(const char *text, const char *otherwise)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS;

    return text && *text && !text[strspn(text, letters)] && looks_like_name(text) ? text
                                                                                  : otherwise;
}

static bool is_wanted(struct named_object named, void *argument)
{
    struct lookup *lookup = argument;

    if (named.object != lookup->object || notebook_is_alias(lookup->outputs, named) ||
        lookup->to_skip--)
        return false;
    lookup->found = named;
    return true;
}

static bool write_attribute(struct buffer *out, const char *lead, struct named_object named)
{
    const char *name = named.key ? identifier(named.key) : named.name;

    if (name)
        buffer_format(out, "%s%s", lead, name);
    return name;
}

/* A model's layers are attributes with numbers for names. */
static bool write_layer(struct buffer *out, struct named_object named)
{
    const char *text = object_text(named.key);

    if (!text || !*text || text[strspn(text, DIGITS)] || strlen(text) > MOST_DIGITS)
        return false;
    buffer_format(out, "[%s]", text);
    return true;
}

static bool write_index(struct buffer *out, const char *sequence, struct lookup *lookup)
{
    bool is_tuple = object_is(sequence, TYPE_IS_TUPLE);

    for (size_t i = 0; i < (is_tuple ? object_length(sequence) : list_length(sequence)); i++) {
        if (is_wanted(
                (struct named_object){.object = (is_tuple ? tuple_item : list_item)(sequence, i)},
                lookup)) {
            buffer_format(out, "[%zu]", i);
            return true;
        }
    }
    return false;
}

/* For the attributes that only a getter of CPython's, or of a tensor's, would give. */
static const char *built_in_name(const struct vertex *from, const char *referent)
{
    const struct python_offsets *offsets = &cpython.offsets;
    const struct {
        enum vertex_kind kind;
        unsigned offset;
        const char *name;
    } places[] = {
        {from->kind, cpython.header - OBJECT_TYPE_BEFORE_END, "__class__"},
        {VERTEX_FUNCTION, offsets->closure - 2 * sizeof referent, "__defaults__"},
        {VERTEX_FUNCTION, offsets->closure - sizeof referent, "__kwdefaults__"},
        {VERTEX_EXCEPTION, cpython.header + EXCEPTION_ARGUMENTS, "args"},
        {VERTEX_EXCEPTION, offsets->traceback, "__traceback__"},
        {VERTEX_EXCEPTION, offsets->traceback + sizeof referent, "__context__"},
        {VERTEX_TRACEBACK, cpython.header + TRACEBACK_NEXT, "tb_next"},
    };

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i].kind == from->kind && POINTER(from->object, places[i].offset) == referent)
            return places[i].name;
    }
    return from->kind == VERTEX_TENSOR && object_is(referent, TYPE_IS_DICT) ? "<hooks>" : NULL;
}

static bool write_own_step(struct buffer *out, const struct vertex *from, struct lookup *lookup)
{
    const char *object = from->object, *name = NULL;

    if (from->kind == VERTEX_DICT && dict_visit(object, is_wanted, lookup)) {
        if (object == lookup->outputs && object_is(lookup->found.key, TYPE_IS_INTEGER)) {
            buffer_format(out, "[%ld]", cpython.PyLong_AsLong(lookup->found.key));
            cpython.PyErr_Clear();
            return true;
        }
        if ((name = identifier(lookup->found.key)))
            buffer_format(out, "['%s']", name);
        return name;
    }
    if (from->kind == VERTEX_SEQUENCE && write_index(out, object, lookup))
        return true;
    if ((from->kind == VERTEX_FRAME || from->kind == VERTEX_GENERATOR) &&
        frame_visit_variables(from->kind == VERTEX_FRAME ? frame_of_object(object)
                                                         : frame_of_generator(object),
                              is_wanted, lookup))
        return write_attribute(out, ".<locals>.", lookup->found);
    if (object_visit_attributes(object, is_wanted, lookup))
        return write_attribute(out, ".", lookup->found);
    return write_attribute(out, ".",
                           (struct named_object){.name = built_in_name(from, lookup->object)});
}

/* False, and nothing is written, if it has no name that may be shown. */
static bool write_step(struct buffer *out, const struct graph *graph, const struct paths *paths,
                       struct edge edge, unsigned to_skip)
{
    const struct vertex *from, *to;
    struct lookup lookup;

    if (vertex_at(graph, edge.from)->kind == VERTEX_CELL && paths->of.items[edge.from].is_part)
        edge = (struct edge){paths->of.items[edge.from].parent, edge.from};
    from = vertex_at(graph, edge.from);
    to = vertex_at(graph, edge.to);
    lookup = (struct lookup){.object = to->object, .to_skip = to_skip, .outputs = graph->outputs};
    if (from->kind == VERTEX_VARIABLE)
        return write_attribute(out, "",
                               (struct named_object){.key = graph->roots.items[from->root].name});
    if (from->kind == VERTEX_NAMESPACE)
        return dict_visit(from->object, is_wanted, &lookup) &&
               write_attribute(out, graph->roots.items[from->root].name ? "." : "", lookup.found);
    if (from->kind == VERTEX_TENSOR && to->kind >= VERTEX_TENSOR &&
        !object_visit_attributes(from->flags & VERTEX_IS_NATIVE ? NULL : from->object, is_wanted,
                                 &lookup))
        lookup.found.name = to->kind == VERTEX_NODE  ? "grad_fn"
                            : to->owner == edge.from ? "grad"
                                                     : "_base";
    if (lookup.found.name || lookup.found.key || from->flags & VERTEX_IS_NATIVE)
        return write_attribute(out, ".", lookup.found);
    if (!paths->of.items[edge.from].is_part || from->kind == VERTEX_FRAME)
        return write_own_step(out, from, &lookup);
    if (from->kind == VERTEX_SEQUENCE)
        return function_visit_closure(vertex_at(graph, from->owner)->object, is_wanted, &lookup) &&
               write_attribute(out, ".<closure>.", lookup.found);
    return dict_visit(from->object, is_wanted, &lookup) &&
           (write_attribute(out, ".", lookup.found) ||
            (vertex_at(graph, from->owner)->kind == VERTEX_MODEL &&
             write_layer(out, lookup.found)));
}

bool names_know_step(const struct graph *graph, const struct paths *paths, uint32_t id)
{
    struct buffer step = {0};
    bool is_known =
        write_step(&step, graph, paths, (struct edge){paths->of.items[id].parent, id}, 0);

    buffer_free(&step);
    return is_known;
}

static void write_start(struct buffer *out, const struct graph *graph, const struct paths *paths,
                        uint32_t id)
{
    const struct vertex *vertex = vertex_at(graph, id);
    const char *name;

    if (vertex->kind == VERTEX_NAMESPACE && (name = graph->roots.items[vertex->root].name))
        buffer_add_text(out, dotted_name(object_text(name), "<module>"));
    if (vertex->kind <= VERTEX_NAMESPACE)
        return;
    name = dotted_name(
        type_name(vertex->flags & VERTEX_IS_CLASS ? vertex->object : object_type(vertex->object)),
        "object");
    buffer_format(out, "<%s %s>", name,
                  paths->of.items[id].via == VIA_CYCLE ? "in a dead cycle"
                  : vertex->kind == VERTEX_EXCEPTION   ? "being handled"
                                                       : "with no name");
}

static void write_known_step(struct buffer *out, const struct graph *graph,
                             const struct paths *paths, struct edge edge, unsigned to_skip)
{
    if (!write_step(out, graph, paths, edge, to_skip))
        buffer_add_text(out, "[...]");
}

void names_write_path(struct buffer *out, const struct graph *graph, const struct paths *paths,
                      uint32_t id)
{
    uint32_t steps[MOST_STEPS]; /* a ring, which keeps those nearest the start */
    size_t count = 0;

    for (id = paths->of.items[id].is_part ? paths->of.items[id].up : id; id != ROOT;
         id = paths->of.items[id].up)
        steps[count++ % MOST_STEPS] = id;
    for (size_t i = 1; i <= count && i <= MOST_STEPS; i++) {
        id = steps[(count - i) % MOST_STEPS];
        if (i == 1)
            write_start(out, graph, paths, id);
        else
            write_known_step(out, graph, paths, (struct edge){paths->of.items[id].parent, id}, 0);
        /* The way through a graph would tell nobody anything. */
        if (vertex_at(graph, id)->kind == VERTEX_NODE)
            return;
    }
    if (count > MOST_STEPS)
        buffer_add_text(out, "[...]");
}

void names_write_edge(struct buffer *out, const struct graph *graph, const struct paths *paths,
                      struct edge edge)
{
    names_write_path(out, graph, paths, edge.from);
    write_known_step(out, graph, paths, edge, paths->of.items[edge.to].parent == edge.from);
}

const char *names_function(const struct graph *graph, const struct paths *paths, uint32_t id)
{
    while (paths->of.items[id].parent != ROOT)
        id = paths->of.items[id].parent;
    return vertex_at(graph, id)->kind == VERTEX_VARIABLE
               ? object_text(graph->roots.items[vertex_at(graph, id)->root].function)
               : NULL;
}
