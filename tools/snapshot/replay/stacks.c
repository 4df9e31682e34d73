#include "tools/snapshot/replay/stacks.h"

#include "shim/frameworks/pytorch/descriptor.h"
#include "shim/frameworks/pytorch/stack_hints.h"
#include "tracker/base/memory.h"
#include "tracker/base/units.h"

enum {
    MOST_CONVERTED = 1 << 19
};

enum trait {
    IS_KNOWN = 1 << 0,
    IS_PYTHON = 1 << 1,
    IS_PLUMBING =
        1 << 2, /* the unwinder's, the allocator's, the dispatcher's or the interpreter's */
    IS_AUTOGRADS = 1 << 3,
    IS_ENGINE = 1 << 4,
    IS_PYTORCHS = 1 << 5,
    STARTS_THREAD = 1 << 6 /* one of Python's own */
};

#define CONTAINS(text, ...) contains_any(text, LIST_OF(__VA_ARGS__))

/* A script need not end in .py, so it is the others that are recognised. */
static bool is_native(const char *function, const char *file, uint64_t line)
{
    static const char *const endings[] = {".c",   ".cc",  ".cpp", ".cxx", ".h",  ".hpp", ".cu",
                                          ".cuh", ".inc", ".tcc", ".S",   ".rs", ".so"};
    const char *ending = strrchr(basename(file), '.');

    if (*file == '<' || (ending && !strcmp(ending, ".py")))
        return false;
    for (size_t i = 0; ending && i < COUNT_OF(endings); i++) {
        if (!strcmp(ending, endings[i]))
            return true;
    }
    return !*file || !line || CONTAINS(file, "??", ".so.", "/bin/python") ||
           CONTAINS(function, "::", "??");
}

static unsigned traits_of(const char *function, const char *file, uint64_t line)
{
    if (!is_native(function, file, line))
        return IS_PYTHON | (strstr(file, "/torch/") ? IS_PYTORCHS : 0) |
               (CONTAINS(function, "<module>", "_run_module_as_main", "_bootstrap") ? STARTS_THREAD
                                                                                    : 0);
    if (strstr(function, pytorch.training->backward_engine))
        return IS_PYTORCHS | IS_AUTOGRADS | IS_ENGINE;
    if (CONTAINS(function, "torch::unwind::", "CapturedTraceback", "::gather_with_cpp",
                 "CachingAllocator::", "c10::impl::", "c10::Dispatcher::") ||
        CONTAINS(file, "Objects/", "Python/", "Include/") || !strncmp(function, "_Py", 3) ||
        !strncmp(function, "Py", 2))
        return IS_PLUMBING;
    return (strstr(function, "torch::autograd::") ? IS_AUTOGRADS : 0) |
           (CONTAINS(function, "at::", "c10::", "torch::") ? IS_PYTORCHS : 0);
}

static enum maker maker_named(const char *function)
{
    if (CONTAINS(function, "at::cuda::getCurrentCUDABlasHandle", "at::cuda::getCUDABlasLtWorkspace",
                 "at::cuda::allocateCUDABlasWorkspace"))
        return MAKER_OF_WORKSPACE;
    if (strstr(function, "at::meta::structured_cat::meta"))
        return MAKER_CONCATENATES;
    if (strstr(function, "at::autocast::cached_cast"))
        return MAKER_AUTOCASTS;
    return strstr(function, "at::native::_to_copy") ? MAKER_COPIES : MAKER_OTHER;
}

static uint32_t name_if_known(struct catalog *catalog, const char *name)
{
    return *name && strcmp(name, "??") != 0 ? catalog_add_name(catalog, name) : 0;
}

/* Where PyTorch has no source file it gives the binary and an offset, or nothing. */
static struct frame native_frame(struct catalog *catalog, const char *file, uint64_t line,
                                 bool is_pytorchs)
{
    bool is_binary = strstr(basename(file), ".so");
    const char *path = is_binary ? file : is_pytorchs ? "pytorch/libtorch" : "native code";

    return (struct frame){
        .binary = catalog_add_binary(catalog, (struct binary){catalog_add_name(catalog, path), 0}),
        .offset = is_binary ? line : 0,
        .file = is_binary ? 0 : name_if_known(catalog, file),
        .line = is_binary ? 0 : (uint32_t)line};
}

static const struct known_frame *frame_at(struct stacks *stacks, uint32_t index)
{
    struct known_frame *known = &stacks->frames.items[index];
    const struct listed_frame *listed;
    const char *function, *file;
    struct frame frame;

    if (known->traits)
        return known;
    listed = intern_get(&stacks->contents->frames, index, NULL);
    function = contents_text(stacks->contents, listed->name);
    file = contents_text(stacks->contents, listed->file);
    known->traits = IS_KNOWN | traits_of(function, file, listed->line);
    if (known->traits & IS_PLUMBING)
        return known;
    if (known->traits & IS_PYTHON)
        frame = (struct frame){.file = catalog_add_name(stacks->catalog, file),
                               .line = (uint32_t)listed->line};
    else
        frame = native_frame(stacks->catalog, file, listed->line, known->traits & IS_PYTORCHS);
    frame.function = name_if_known(stacks->catalog, function);
    known->maker = maker_named(function);
    known->id = catalog_add_frame(stacks->catalog, frame);
    stacks->is_full |= !known->id;
    return known;
}

/* Gives how many. */
static uint32_t list_frames(const struct contents *contents, uint32_t index, uint32_t *frames)
{
    uint32_t count = 0;

    for (const struct listed_stack *batch; index; index = batch->before) {
        size_t length;

        batch = intern_get(&contents->stacks, index, &length);
        length -= sizeof *batch;
        memcpy(frames + batch->count - length / sizeof *frames, batch->frames, length);
        count = count ? count : batch->count;
    }
    return count;
}

static uint32_t add_made_up(struct stacks *stacks, const char *function)
{
    union {
        struct stack stack;
        char room[sizeof(struct stack) + sizeof(uint32_t)];
    } one = {{.owner = stacks->owner, .count = function != NULL}};

    one.stack.frames[0] = catalog_add_frame(
        stacks->catalog, (struct frame){.function = catalog_add_name(stacks->catalog, function)});
    return catalog_add_stack(stacks->catalog, &one.stack);
}

/* Without native frames, the engine's thread shows as one that Python did not start. */
static uint8_t thread_of(const struct stacks *stacks, unsigned all, unsigned outermost,
                         unsigned hints)
{
    if (all & IS_ENGINE)
        return MARK_BACKWARD;
    if (!stacks->lacks_engine || outermost & STARTS_THREAD)
        return MARK_DRIVER;
    return outermost & IS_PYTORCHS ? MARK_BACKWARD : hints & MARK_HINT ? MARK_DRIVER : 0;
}

static struct known_stack convert(struct stacks *stacks, uint32_t index)
{
    union {
        struct stack stack;
        char room[sizeof(struct stack) + MOST_FRAMES * sizeof(uint32_t)];
    } storage;
    struct stack *stack = &storage.stack;
    uint32_t count = list_frames(stacks->contents, index, stack->frames);
    unsigned all = 0, outermost = 0;
    enum maker maker = MAKER_OTHER;
    struct known_stack known = {0};

    allowance_spend(stacks->contents->allowance, count);
    *stack = (struct stack){.owner = stacks->owner};
    for (uint32_t i = 0; i < count; i++) {
        const struct known_frame *frame = frame_at(stacks, stack->frames[i]);

        /* Native frames among Python's are the interpreter's, whatever their names. */
        if (!frame->id ||
            (all & (IS_PYTHON | IS_ENGINE) && !(frame->traits & (IS_PYTHON | IS_AUTOGRADS))))
            continue;
        stack->frames[stack->count++] = frame->id;
        all |= outermost = frame->traits;
        /* A copy may be made for one of the others. */
        if (frame->maker && (!maker || maker == MAKER_COPIES))
            maker = frame->maker;
    }
    known.id = catalog_add_stack(stacks->catalog, stack);
    known.hints = (uint16_t)stack_hints_read(stacks->catalog, stack, maker, NULL);
    known.thread = thread_of(stacks, all, outermost, known.hints);
    return known;
}

static const struct known_stack *stack_at(struct stacks *stacks, uint32_t index)
{
    struct known_stack *known = &stacks->stacks.items[index];

    if (!known->id && stacks->converted++ < MOST_CONVERTED)
        *known = convert(stacks, index);
    if (!known->id) {
        known->id = add_made_up(stacks, NULL);
        stacks->is_full = true;
    }
    return known;
}

void stacks_start(struct stacks *stacks, const struct contents *contents, struct catalog *catalog)
{
    bool has_native = false;

    stacks->contents = contents;
    stacks->catalog = catalog;
    stacks->owner = catalog_add_name(catalog, pytorch.library.name);
    stacks->thread = MARK_DRIVER;
    array_extend(contents->allowance, &stacks->frames, contents->frames.count);
    array_extend(contents->allowance, &stacks->stacks, contents->stacks.count);
    for (uint32_t index = 1; index <= contents->frames.count && !has_native; index++) {
        const struct listed_frame *frame = intern_get(&contents->frames, index, NULL);

        has_native = strstr(contents_text(contents, frame->name), "::");
        stacks->lacks_engine |=
            strstr(contents_text(contents, frame->file), "/torch/autograd/") != NULL;
    }
    stacks->lacks_engine &= stacks->has_history && !has_native;
    stacks->stacks.items[0] =
        (struct known_stack){.id = add_made_up(stacks, stacks->lacks_engine ? "backward" : NULL),
                             .thread = stacks->lacks_engine ? MARK_BACKWARD : 0};
}

uint32_t stacks_id(struct stacks *stacks, uint32_t stack)
{
    return stack_at(stacks, stack)->id;
}

uint32_t stacks_id_of_older(struct stacks *stacks, uint32_t stack)
{
    if (stack)
        return stacks_id(stacks, stack);
    return add_made_up(stacks, stacks->has_history ? "code before the history began" : NULL);
}

static uint8_t follow_thread(struct stacks *stacks, const struct known_stack *known)
{
    stacks->thread = known->thread ? known->thread : stacks->thread;
    return MARK_PRESENT | stacks->thread;
}

void stacks_mark_birth(struct stacks *stacks, uint32_t stack, struct event *event)
{
    const struct known_stack *known = stack_at(stacks, stack);
    unsigned hint = known->hints & MARK_HINT;

    event->stack = known->id;
    if (!stack && !stacks->lacks_engine)
        return;
    event->marks = follow_thread(stacks, known) | hint;
    /* No frame shows whether gradients are on, so a line is judged by its earlier tensors. */
    if (known->was_saved && event->marks & MARK_DRIVER && (!hint || hint == HINT_FORWARD))
        event->marks |= MARK_RECORDING | MARK_IN_GRAPH;
    event->flags |= stack_hints_flags(known->hints);
}

/* They come in no order, so only a role that a stack settles by itself can be known. */
void stacks_mark_older(struct stacks *stacks, uint32_t stack, struct event *event)
{
    const struct known_stack *known = stack_at(stacks, stack);
    unsigned hint = known->hints & MARK_HINT;

    event->stack = stacks_id_of_older(stacks, stack);
    if (stack ? hint != HINT_FORWARD && known->thread != MARK_BACKWARD : stacks->has_history)
        event->marks = MARK_PRESENT | hint;
    event->flags |= stack_hints_flags(known->hints);
}

uint8_t stacks_mark_death(struct stacks *stacks, uint32_t stack, uint32_t stack_of_birth)
{
    const struct known_stack *known = stack_at(stacks, stack);
    /* A free may only repeat the frames of its allocation. */
    bool has_own = stack != stack_of_birth;
    uint8_t marks = has_own ? follow_thread(stacks, known) : MARK_PRESENT | stacks->thread;

    if (!stacks->has_history)
        return 0;
    stacks->stacks.items[stack_of_birth].was_saved |= marks & MARK_BACKWARD;
    /* Gradients are most likely on again once the optimizer has returned. */
    if (has_own && marks & MARK_DRIVER && (known->hints & MARK_HINT) != HINT_OPTIMIZER)
        marks |= MARK_RECORDING;
    return marks;
}

void stacks_free(struct stacks *stacks)
{
    free(stacks->frames.items);
    free(stacks->stacks.items);
}
