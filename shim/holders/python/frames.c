#include "shim/holders/python/frames.h"

const char *threads_next(const char *thread)
{
    return thread ? cpython.PyThreadState_Next(thread)
                  : cpython.PyInterpreterState_ThreadHead(
                        POINTER(cpython.interpreter->own_thread_state(), THREAD_INTERPRETER));
}

/* From 3.14 a slot's low bits are tags, and both together mark a number. */
static const char *read_slot(const char *frame, size_t offset)
{
    uintptr_t bits = FIELD(uintptr_t, frame, offset);

    return (bits & REFERENCE_TAGS) == REFERENCE_TAGS
               ? NULL
               : (const char *)(bits & ~(uintptr_t)REFERENCE_TAGS);
}

/* It marks an entry from C, or from 3.13 the return from a constructor, and is mostly unset. */
static bool is_shim(const char *frame)
{
    const struct python_layout *layout = cpython.layout;
    const char *function;

    if (layout->minor < 12)
        return false;
    if (FIELD(uint8_t, frame, layout->frame.owner) >= FIRST_SHIM_OWNER)
        return true;
    function = read_slot(frame, FRAME_FUNCTION);
    return !function || !type_is_built_in(object_type(function), "function");
}

static const char *past_shims(const char *frame)
{
    while (frame && is_shim(frame))
        frame = POINTER(frame, cpython.layout->frame.previous);
    return frame;
}

const char *frame_of_thread(const char *thread)
{
    const struct python_layout *layout = cpython.layout;
    const char *top = POINTER(thread, layout->thread.top);

    if (top && (layout->minor == 11 || layout->minor == 12))
        top = POINTER(top, layout->thread.cframe_top);
    return past_shims(top);
}

const char *frame_caller(const char *frame)
{
    return past_shims(POINTER(frame, cpython.layout->frame.previous));
}

const char *frame_of_object(const char *frame_object)
{
    return cpython.layout->minor < 11 ? frame_object
                                      : BODY(const char *, frame_object, FRAME_OBJECT_DATA);
}

const char *frame_of_generator(const char *generator)
{
    return cpython.layout->minor < 11 ? BODY(const char *, generator, GENERATOR_FRAME_OBJECT)
                                      : generator + cpython.offsets.generator_frame;
}

const char *frame_code(const char *frame)
{
    return read_slot(frame, cpython.layout->frame.code);
}

int32_t code_parameters(const char *code)
{
    return FIELD(int32_t, code, cpython.offsets.parameters) +
           FIELD(int32_t, code, cpython.offsets.parameters + KEYWORDS_AFTER_PARAMETERS) +
           !!(FIELD(int32_t, code, cpython.offsets.code_flags) & CODE_HAS_STAR_PARAMETER);
}

/* Before 3.11 these are three tuples: of plain variables, of cells, and of free variables. */
static const char *slot_names(const char *code, unsigned part)
{
    static const unsigned places[] = {0, 2, 1};

    return part < (cpython.layout->minor < 11 ? 3 : 1)
               ? POINTER(code, cpython.offsets.slot_names + places[part] * sizeof code)
               : NULL;
}

bool frame_visit_variables(const char *frame, name_visitor *visit, void *argument)
{
    const char *code = frame ? frame_code(frame) : NULL, *names;
    size_t offset = cpython.offsets.slots;

    for (unsigned part = 0; code && (names = slot_names(code, part)); part++) {
        for (size_t i = 0; i < object_length(names); i++, offset += sizeof frame) {
            if (visit((struct named_object){read_slot(frame, offset), .key = tuple_item(names, i)},
                      argument))
                return true;
        }
    }
    return false;
}

bool function_visit_closure(const char *function, name_visitor *visit, void *argument)
{
    const char *cells = POINTER(function, cpython.offsets.closure);
    const char *names = slot_names(POINTER(function, cpython.offsets.function_code),
                                   cpython.layout->minor < 11 ? 2 : 0);
    size_t count = cells ? object_length(cells) : 0;

    for (size_t i = 0; i < count && count <= object_length(names); i++) {
        if (visit((struct named_object){tuple_item(cells, i),
                                        .key = tuple_item(names, object_length(names) - count + i)},
                  argument))
            return true;
    }
    return false;
}
