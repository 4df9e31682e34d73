/* A signal can find the chain of frames half changed, so here the kernel does all the reading. */
#include <string.h>

#include "shim/loader/objects/peek.h"
#include "shim/stacks/python.h"
#include "shim/stacks/python/interpreter.h"

enum {
    MOST_FRAMES = 1000
};

#define READ(to, object, offset) peek_by_kernel(&(to), (object) + (offset), sizeof(to))

static bool read_ending(const struct python_layout *layout, const char *code, size_t offset,
                        char ending[static PYTHON_ENDING_BYTES])
{
    uint8_t raw[PYTHON_ENDING_BYTES * sizeof(uint32_t)];
    size_t length, kept, width;
    const char *text;
    uint32_t state;

    if (!READ(text, code, offset) || !READ(state, text, layout->header + TEXT_STATE) ||
        !READ(length, text, layout->header + OBJECT_LENGTH))
        return false;
    state >>= layout->text.kind_shift;
    width = state & TEXT_WIDTH;
    kept = length < PYTHON_ENDING_BYTES ? length : PYTHON_ENDING_BYTES - 1;
    text += state & TEXT_IS_ASCII ? layout->text.ascii_size : layout->text.compact_size;
    if (!(state & TEXT_IS_COMPACT) || !width || width > sizeof(uint32_t) ||
        !peek_by_kernel(raw, text + (length - kept) * width, kept * width))
        return false;
    for (size_t i = 0; i < kept; i++)
        ending[i] = (char)raw[i * width];
    ending[kept] = '\0';
    return true;
}

bool python_search_interrupted(bool (*is_wanted)(const struct python_endings *, void *),
                               void *argument)
{
    const struct interpreter *python = interpreter_get();
    const struct python_layout *layout = python ? python->layout : NULL;
    const char *frame = python && interpreter_is_intact(python) ? python->own_thread_state() : NULL;

    if (!frame)
        return python;
    if (!READ(frame, frame, layout->thread.top) || ((layout->minor == 11 || layout->minor == 12) &&
                                                    !READ(frame, frame, layout->thread.cframe_top)))
        return false;
    for (int left = MOST_FRAMES; frame; left--) {
        struct python_endings endings = {.frame = frame};
        uint8_t owner = 0;
        uintptr_t code;

        if (!left || !READ(code, frame, layout->frame.code) ||
            (layout->minor > 11 && !READ(owner, frame, layout->frame.owner)) ||
            !READ(frame, frame, layout->frame.previous))
            return false;
        if (owner >= FIRST_SHIM_OWNER)
            continue;
        code &= ~(uintptr_t)REFERENCE_TAGS;
        if (!read_ending(layout, (const char *)code, layout->code.name, endings.function) ||
            !read_ending(layout, (const char *)code, layout->code.file, endings.file))
            return false;
        if (is_wanted(&endings, argument))
            break;
    }
    return true;
}
