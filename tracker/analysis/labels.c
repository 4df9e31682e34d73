#include "tracker/analysis/labels.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tracker/analysis/framework.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/units.h"

#define SET(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

/* A frame with its names looked up. None of them is NULL. */
struct named_frame {
    struct frame frame;
    const char *function, *file, *binary;
    bool is_generated;
};

struct view {
    const struct catalog *catalog;
    const struct stack *stack;
    bool runs_a_string;      /* python -c, whose code has the file name of generated code */
    struct label_memo *memo; /* or NULL */
};

static const char *name_or_empty(const struct catalog *catalog, uint32_t id)
{
    const char *name = catalog_name(catalog, id);

    return name ? name : "";
}

static bool is_python(const struct named_frame *frame)
{
    return !frame->frame.binary && *frame->file;
}

/* Or run by IPython's %time, where the line means little without its cell. */
static bool is_installed(const char *file)
{
    return contains_any(file,
                        LIST_OF("/site-packages/", "/dist-packages/", "<timed ", "<magic-timeit"));
}

static bool is_generated(const struct view *view, const char *file)
{
    static const char *const prompts[] = {"<stdin",  "<ipython-input", "<python-input",
                                          "<timed ", "<magic-timeit",  NULL};

    return *file == '<' && !contains_any(file, prompts) &&
           !(view->runs_a_string && !strcmp(file, "<string>"));
}

static struct named_frame frame_at(const struct view *view, size_t index)
{
    struct frame frame = catalog_frame(view->catalog, view->stack->frames[index]);
    const char *file = name_or_empty(view->catalog, frame.file);

    return (struct named_frame){
        frame,
        name_or_empty(view->catalog, frame.function),
        file,
        name_or_empty(view->catalog, catalog_binary(view->catalog, frame.binary).path),
        is_generated(view, file),
    };
}

/* A framework, the standard library, or code that one of them generated. */
static bool is_machinery(const char *file)
{
    registry_each (entry, frameworks) {
        if ((*entry)->hidden_folders && contains_any(file, (*entry)->hidden_folders))
            return true;
    }
    return strstr(file, "/memtrack/__init__.py") ||
           (contains_any(file, LIST_OF("/lib/python3", "/lib64/python3")) && !is_installed(file));
}

static bool is_runtime(const char *binary)
{
    registry_each (entry, frameworks) {
        if ((*entry)->hidden_binaries && contains_any(binary, (*entry)->hidden_binaries))
            return true;
    }
    return contains_any(binary,
                        LIST_OF("/libc.so", "/libc-", "/libpthread", "/libstdc++", "/libpython"));
}

static bool is_outside_machinery(const struct named_frame *frame)
{
    return is_python(frame) && !frame->is_generated && !is_machinery(frame->file);
}

static bool is_users(const struct named_frame *frame)
{
    return is_outside_machinery(frame) && !is_installed(frame->file);
}

static bool is_optimizer_step(const struct named_frame *frame)
{
    const char *method = strrchr(frame->function, '.');

    if (!is_python(frame) || strcmp(method ? method + 1 : frame->function, "step") != 0)
        return false;
    registry_each (entry, frameworks) {
        if ((*entry)->training && strstr(frame->file, (*entry)->training->optimizer_folder))
            return true;
    }
    return false;
}

/* NULL unless the frame is a framework's engine for backward passes. */
static const struct framework_training *engine_of(const struct named_frame *frame)
{
    registry_each (entry, frameworks) {
        if ((*entry)->training && strstr(frame->function, (*entry)->training->backward_engine))
            return (*entry)->training;
    }
    return NULL;
}

static bool is_engine(const struct named_frame *frame)
{
    return engine_of(frame);
}

enum trait {
    PYTHON,
    OUTSIDE_MACHINERY,
    USERS,
    OPTIMIZER_STEP,
    ENGINE,
    TRAITS
};

static bool (*const tests[TRAITS])(const struct named_frame *) = {
    [PYTHON] = is_python,
    [OUTSIDE_MACHINERY] = is_outside_machinery,
    [USERS] = is_users,
    [OPTIMIZER_STEP] = is_optimizer_step,
    [ENGINE] = is_engine};

static bool test_frame(const struct view *view, size_t index, enum trait trait)
{
    struct named_frame frame = frame_at(view, index);

    return tests[trait](&frame);
}

/* The memo has a byte for each frame, with and without runs_a_string: its traits, and that they are
 * known. */
static inline bool has_trait(const struct view *view, size_t index, enum trait trait)
{
    size_t slot = 2 * (size_t)view->stack->frames[index] + view->runs_a_string;
    uint8_t *traits;

    if (!view->memo || !vector_reserve(&view->memo->traits, slot + 1))
        return test_frame(view, index, trait);
    traits = &view->memo->traits.items[slot];
    if (!*traits) {
        *traits = 1 << TRAITS;
        for (enum trait each = 0; each < TRAITS; each++)
            *traits |= (uint8_t)(test_frame(view, index, each) << each);
    }
    return *traits >> trait & 1;
}

/* The first frame from `start` on that has the trait, or the count. */
static size_t find(const struct view *view, size_t start, enum trait trait)
{
    while (start < view->stack->count && !has_trait(view, start, trait))
        start++;
    return start;
}

static void add_line(struct label *label, struct named_frame frame)
{
    size_t used = strlen(label->place);

    snprintf(label->place + used, sizeof label->place - used, "%s%s:%" PRIu32, used ? " < " : "",
             basename(frame.file), frame.frame.line);
}

/* "<module>" says nothing, but the function that the script called there does. */
static const char *function_called_from(const struct view *view, size_t index)
{
    while (index-- > 0) {
        struct named_frame frame = frame_at(view, index);

        if (is_python(&frame) && !strchr(frame.function, '<') &&
            !strstr(frame.function, "_call_impl"))
            return frame.function;
    }
    return "<module>";
}

static bool label_python(struct label *label, const struct view *view)
{
    size_t count = view->stack->count, inner = find(view, 0, OUTSIDE_MACHINERY);
    size_t optimizer = find(view, 0, OPTIMIZER_STEP), user;
    char *nameless;
    struct named_frame frame;

    if (inner == count && (inner = find(view, 0, PYTHON)) == count)
        return false;
    frame = frame_at(view, optimizer < inner ? optimizer : inner);
    SET(label->what, "%s",
        strcmp(frame.function, "<module>") ? frame.function : function_called_from(view, inner));
    if (!strcmp(frame_at(view, 0).file, COMPILED_FILE))
        SET(label->what, "%s", frame_at(view, 0).function);
    /* A comprehension or a lambda is part of the function around it. */
    if ((nameless = strstr(label->what, ".<locals>.<")))
        *nameless = '\0';
    user = find(view, inner, USERS);
    if (user != inner && !(optimizer < inner && user < count) &&
        strcmp(frame_at(view, inner).file, COMPILED_FILE) != 0)
        add_line(label, frame_at(view, inner));
    if (user < count)
        add_line(label, frame_at(view, user));
    return true;
}

/* Less its template arguments and its parameters, which rarely tell two sites apart. */
static void set_native_function(struct label *label, const struct named_frame *frame)
{
    static const char hidden[] = "(anonymous namespace)::";
    size_t length = 0, depth = 0;

    for (const char *at = frame->function; *at && length + 1 < sizeof label->what; at++) {
        if (!strncmp(at, hidden, strlen(hidden)))
            at += strlen(hidden) - 1;
        else if (*at == '<' || (*at == '>' && depth))
            depth += *at == '<' ? 1 : -1;
        else if (*at == '(' && !depth)
            break;
        else if (!depth)
            label->what[length++] = *at;
    }
    if (length)
        label->what[length] = '\0';
    else
        SET(label->what, "%s+%#" PRIx64, basename(frame->binary), frame->frame.offset);
}

/* What the engine does between nodes: a hook in Python, or else the function that it called. */
static void place_outside_nodes(struct label *label, const struct view *view, size_t engine)
{
    size_t python = find(view, 0, PYTHON);
    struct named_frame frame = frame_at(view, engine ? engine - 1 : engine);
    struct label callee;
    const char *name = callee.what;

    if (python < engine) {
        add_line(label, frame_at(view, python));
        return;
    }
    set_native_function(&callee, &frame);
    for (const char *joint; (joint = strstr(name, "::")) && strstr(joint + 2, "::");)
        name = joint + 2;
    SET(label->place, "%s", name);
}

/* The outermost node under the engine is the one that it is running. */
static bool label_backward(struct label *label, const struct view *view)
{
    size_t engine = find(view, 0, ENGINE);
    const struct framework_training *training;
    struct named_frame frame;

    /* A recomputed forward pass or a custom function has Python frames of its own. */
    if (engine == view->stack->count || find(view, 0, OUTSIDE_MACHINERY) < engine)
        return false;
    SET(label->what, "backward");
    frame = frame_at(view, engine);
    training = engine_of(&frame);
    for (size_t index = 0; training && index < engine; index++) {
        const char *name;
        size_t length = training->name_node(frame_at(view, index).function, &name);

        if (length)
            SET(label->place, "%.*s", (int)length, name);
    }
    if (!*label->place)
        place_outside_nodes(label, view, engine);
    return true;
}

static size_t first_telling_frame(const struct view *view)
{
    const struct framework *owner =
        framework_of_owner(catalog_name(view->catalog, view->stack->owner));
    size_t index = view->stack->vendor_frames;

    while (owner && owner->is_named_by_callers && index + 1 < view->stack->count &&
           is_runtime(frame_at(view, index).binary))
        index++;
    return index;
}

static void label_native(struct label *label, const struct view *view, bool with_line)
{
    size_t index = first_telling_frame(view);
    struct named_frame frame = frame_at(view, index), caller;

    set_native_function(label, &frame);
    if (*frame.file && with_line)
        add_line(label, frame);
    else
        SET(label->place, "%s", basename(frame.binary));
    if (index + 1 < view->stack->count && *(caller = frame_at(view, index + 1)).function) {
        struct label outer;
        size_t used = strlen(label->place);

        set_native_function(&outer, &caller);
        snprintf(label->place + used, sizeof label->place - used, " < %s", outer.what);
    }
}

static struct view view_of(const struct catalog *catalog, uint32_t stack, struct label_memo *memo)
{
    struct view view = {catalog, catalog_stack(catalog, stack), false, memo};
    size_t end = view.stack->count;

    while (end && !has_trait(&view, end - 1, PYTHON))
        end--;
    view.runs_a_string = end && !strcmp(frame_at(&view, end - 1).file, "<string>");
    return view;
}

static void make(struct label *label, const struct catalog *catalog, uint32_t stack, uint32_t owner,
                 bool with_native_line, struct label_memo *memo)
{
    struct view view = view_of(catalog, stack, memo);

    *label->what = *label->place = '\0';
    if (label_backward(label, &view) || label_python(label, &view))
        return;
    if (view.stack->vendor_frames < view.stack->count) {
        label_native(label, &view, with_native_line);
    } else {
        SET(label->what, "%s", owner_name(catalog, owner));
        SET(label->place, "%s", owner == OWNER_POOL_CACHE ? "" : "no stack");
    }
}

void label_of(struct label *label, const struct catalog *catalog, uint32_t stack, uint32_t owner)
{
    make(label, catalog, stack, owner, true, NULL);
}

void label_one_of_many(struct label *label, const struct catalog *catalog, uint32_t stack,
                       uint32_t owner, struct label_memo *memo)
{
    make(label, catalog, stack, owner, true, memo);
}

void label_as_recorded(struct label *label, const struct catalog *catalog, uint32_t stack,
                       uint32_t owner)
{
    make(label, catalog, stack, owner, false, NULL);
}

void label_find_plumbing(const struct catalog *catalog, uint32_t stack, bool *flags)
{
    struct view view = view_of(catalog, stack, NULL);
    bool has_python = find(&view, 0, PYTHON) < view.stack->count;

    for (size_t index = 0; index < view.stack->count; index++) {
        struct named_frame frame = frame_at(&view, index);

        flags[index] = has_python
                           ? !is_outside_machinery(&frame)
                           : index < view.stack->vendor_frames || is_runtime(frame.binary) ||
                                 is_machinery(frame.binary) || !strcmp(frame.function, "_start");
    }
}

bool label_has_python(const struct catalog *catalog, uint32_t id)
{
    const struct stack *stack = catalog_stack(catalog, id);

    for (uint32_t index = 0; index < stack->count; index++) {
        struct frame frame = catalog_frame(catalog, stack->frames[index]);

        if (!frame.binary && frame.file)
            return true;
    }
    return false;
}

void label_shorten_place(char *place)
{
    char *joint = strstr(place, " < ");

    if (joint && strchr(joint, ':'))
        memmove(place, joint + strlen(" < "), strlen(joint) - strlen(" < ") + 1);
    else if (joint)
        *joint = '\0';
}
