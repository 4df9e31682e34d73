/* The roles of ggml's buffers, each of which is one block of the vendor's. Weights and caches are
 * told by their tensors' names, and compute buffers by the functions of ggml's that ask for them.
 * Its scratch pool is no buffer, and stays plain blocks. */
#include <errno.h>
#include <string.h>

#include "shim/calls/allocator_hook.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/frameworks/llama_cpp/descriptor.h"
#include "shim/frameworks/llama_cpp/tensor_names.h"
#include "shim/stacks/native/symbols.h"
#include "tracker/events/marks.h"

enum {
    FRAMES_READ = 12,
    REMEMBERED_STACKS = 1 << 18
};

/* What a stack shows, beside its hint. */
enum {
    IS_BUFFER = MARK_HINT + 1,
    IS_KNOWN = IS_BUFFER << 1
};

/* Parts of symbols. Those with a role are exported, so a stripped library has them too. */
static const struct {
    enum hint hint;
    const char *symbol;
} makers[] = {
    {HINT_WORKSPACE, "ggml_gallocr_"},
    {HINT_WORKSPACE, "ggml_backend_sched_reserve"},
    {HINT_WORKSPACE, "ggml_backend_sched_alloc_graph"},
    {HINT_NONE, "buffer_type_alloc_buffer"},
};

struct reading {
    const struct stack *stack;
    uint8_t answer;
};

static void note_symbol(uint32_t tag, const char *symbol, void *argument)
{
    struct reading *reading = argument;

    (void)tag;
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        if (!(reading->answer & MARK_HINT) && strstr(symbol, makers[i].symbol))
            reading->answer |= IS_BUFFER | makers[i].hint;
    }
}

static void read_stack(void *argument)
{
    const struct stack *stack = ((struct reading *)argument)->stack;
    struct symbol_query queries[FRAMES_READ];
    size_t count = 0;
    int saved = errno;

    for (uint32_t i = stack->vendor_frames; i < stack->count && count < FRAMES_READ; i++) {
        struct frame frame = catalog_frame(&session.catalog, stack->frames[i]);

        if (!frame.binary)
            break;
        queries[count++] = (struct symbol_query){.offset = frame.offset, .binary = frame.binary};
    }
    symbols_find(queries, count, note_symbol, argument);
    errno = saved;
}

static uint8_t answer_for(uint32_t stack)
{
    static _Atomic uint8_t known[REMEMBERED_STACKS];
    struct reading reading = {catalog_stack(&session.catalog, stack), IS_KNOWN};

    if (stack < REMEMBERED_STACKS && known[stack])
        return known[stack];
    run_on_own_stack(read_stack, &reading);
    if (stack < REMEMBERED_STACKS)
        known[stack] = reading.answer;
    return reading.answer;
}

static void mark_request(struct event *event)
{
    uint8_t answer = process_setup.settings.tensors ? answer_for(event->stack) : 0;

    event->marks = tensor_names_hint() ?: answer & MARK_HINT;
    event->flags |= event->marks || answer & IS_BUFFER ? FLAG_TENSOR : 0;
}

static const struct allocator_hook allocator = {.framework = &ggml, .mark_request = mark_request};
REGISTER(allocator_hooks, allocator);
