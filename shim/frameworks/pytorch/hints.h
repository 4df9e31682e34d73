/* What the names in a stack say of the tensor that it makes. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_HINTS_H
#define SHIM_FRAMEWORKS_PYTORCH_HINTS_H

#include <stdint.h>

#include "tracker/events/marks.h"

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

/* For the stack that the calling thread is in. */
unsigned hints_of_stack(uint32_t stack);

#endif
