/* What the names in a stack say of the tensor that it makes, in a live job or in a snapshot. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_STACK_HINTS_H
#define SHIM_FRAMEWORKS_PYTORCH_STACK_HINTS_H

#include "tracker/events/catalog.h"
#include "tracker/events/event.h"
#include "tracker/events/marks.h"

enum maker {
    MAKER_OTHER,
    MAKER_UNSEEN,       /* the stack has none of PyTorch's operations */
    MAKER_OF_WORKSPACE, /* cuBLAS's */
    MAKER_CONCATENATES,
    MAKER_AUTOCASTS,
    MAKER_LOADS, /* from a file */
    MAKER_COPIES /* to the device, or to another type */
};

/* Beside an `enum hint`, in the bits of MARK_HINT. */
enum hint_detail {
    /* An optimizer that switches gradients off: where they are on, it is running its closure. */
    DETAIL_MAY_BE_CLOSURE = 1 << 3,
    DETAIL_SCRATCH = 1 << 4,
    DETAIL_CONCATENATED = 1 << 5,
    DETAIL_KV_CACHE = 1 << 6, /* in a layer, where a graph may also save it */
    DETAIL_AUTOCAST = 1 << 7,
    DETAIL_NO_NATIVE_FRAMES = 1 << 8, /* so autocast's would not show */
    DETAIL_LOADED = 1 << 9,
    DETAIL_COPIED = 1 << 10
};

/* Whether the code of a Python frame, counted from the innermost, has the name in it. */
typedef bool mentions_function(size_t depth, const char *name);

/* `mentions_name` is NULL when the code is not at hand. */
unsigned stack_hints_read(const struct catalog *catalog, const struct stack *stack,
                          enum maker maker, mentions_function *mentions_name);

static inline uint16_t stack_hints_flags(unsigned hints)
{
    return (hints & DETAIL_SCRATCH ? FLAG_SCRATCH : 0) | (hints & DETAIL_LOADED ? FLAG_LOADED : 0) |
           (hints & DETAIL_COPIED ? FLAG_COPIED : 0) |
           (hints & DETAIL_CONCATENATED ? FLAG_CONCATENATED : 0) |
           (hints & DETAIL_KV_CACHE ? FLAG_KV_CACHE : 0);
}

#endif
