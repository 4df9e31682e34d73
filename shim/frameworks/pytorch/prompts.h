/* Decides, as tensors are born, when the job's objects are worth a look. */
#ifndef SHIM_FRAMEWORKS_PYTORCH_PROMPTS_H
#define SHIM_FRAMEWORKS_PYTORCH_PROMPTS_H

#include "shim/core/session.h"
#include "tracker/events/marks.h"

enum prompt_bit {
    PROMPT_SAW_BACKWARD = 1 << 0, /* since a search last asked */
    PROMPT_LOOK_IS_DUE = 1 << 1,  /* at the optimizers, once the pass has ended */
    PROMPT_IS_FIRST = 1 << 2
};
extern __attribute__((visibility("hidden"))) _Atomic unsigned prompt_bits;

__attribute__((cold)) void prompts_review(const struct event *birth);

/* For an event that has its marks. */
static inline void prompts_note_birth(const struct event *birth)
{
    unsigned bits = atomic_load_explicit(&prompt_bits, memory_order_relaxed);

    if (birth->marks & MARK_BACKWARD
            ? !(bits & PROMPT_SAW_BACKWARD)
            : bits & (PROMPT_LOOK_IS_DUE | PROMPT_IS_FIRST) || birth->flags & FLAG_LOADED ||
                  atomic_load_explicit(&session.reporter.suspects_growth, memory_order_relaxed))
        prompts_review(birth);
}

/* Clears it, and says whether it was set. */
static inline bool prompts_take(enum prompt_bit bit)
{
    return atomic_fetch_and(&prompt_bits, ~(unsigned)bit) & bit;
}

#endif
