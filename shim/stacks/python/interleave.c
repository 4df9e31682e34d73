/* Finds the native frame of the evaluator that runs each Python frame. */
#include "shim/stacks/python.h"
#include "shim/stacks/python/interpreter.h"

enum {
    LARGEST_EVALUATOR_FRAME = 4096
};

/* 0 until one has been seen. */
static _Atomic size_t evaluator_frame_size;

static bool contains(struct address_range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

static size_t frame_size(const struct native_frame *frame)
{
    return frame[1].stack - frame[0].stack;
}

static bool holds(const struct native_frame *frame, uintptr_t value)
{
    for (uintptr_t slot = frame[0].stack; slot < frame[1].stack; slot += sizeof slot) {
        if (*(const uintptr_t *)slot == value)
            return true;
    }
    return false;
}

/* An optimised build moves the evaluator's rarer paths outside its symbol. A frame there is known
 * by its size, and by holding the address of the frame object, where that is given. */
static bool is_evaluator(const struct interpreter *python, const struct native_frame *frame,
                         bool is_last, uintptr_t frame_object)
{
    size_t size = evaluator_frame_size;

    if (contains(python->evaluator, frame->address))
        return true;
    if (is_last || !contains(python->binary, frame->address))
        return false;
    if (size)
        return frame_size(frame) == size && (!frame_object || holds(frame, frame_object));
    return frame_object && frame_size(frame) <= LARGEST_EVALUATOR_FRAME &&
           holds(frame, frame_object);
}

/* Before 3.11 each Python frame has a call of the evaluator to itself. */
static void place_by_counting(const struct interpreter *python, const struct python_frame *frames,
                              size_t count, const struct native_frame *native, size_t native_count,
                              size_t *places)
{
    size_t passed = 0;

    for (size_t i = 0; i + 1 < native_count; i++) {
        if (contains(python->evaluator, native[i].address) &&
            frame_size(&native[i]) <= LARGEST_EVALUATOR_FRAME)
            evaluator_frame_size = frame_size(&native[i]);
    }
    for (size_t i = 0; i < count; i++) {
        intptr_t wanted = frames[i].code ? 1 : frames[i].position;

        for (; wanted && passed < native_count; passed++)
            wanted -=
                is_evaluator(python, &native[passed], passed + 1 == native_count, frames[i].anchor);
        places[i] = passed;
    }
}

void python_interleave(const struct python_frame *frames, size_t count,
                       const struct native_frame *native, size_t native_count, size_t *places)
{
    const struct interpreter *python = interpreter_get();
    size_t passed = 0;

    if (python && python->layout->minor < 11) {
        place_by_counting(python, frames, count, native, native_count, places);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        while (passed < native_count && native[passed].stack <= frames[i].anchor)
            passed++;
        places[i] = passed;
    }
}
