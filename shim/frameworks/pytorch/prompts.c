/* An optimizer that has resumed did not make its state, so only a look shows which tensors those
 * are. It comes after the first backward pass, and after the first that follows a load. */
#include "shim/frameworks/pytorch/prompts.h"

#include <errno.h>

#include "shim/core/fork.h"
#include "shim/holders/at_exit.h"
#include "shim/holders/while_running.h"

enum {
    MOST_LOOKS = 3 /* a job may load every batch from a file */
};

_Atomic unsigned prompt_bits = PROMPT_IS_FIRST;
static _Atomic unsigned looks;
static _Atomic bool is_up_to_date;

void prompts_review(const struct event *birth)
{
    int saved = errno;

    if (birth->marks & MARK_BACKWARD) {
        prompt_bits |=
            PROMPT_SAW_BACKWARD | (!atomic_exchange(&is_up_to_date, true) ? PROMPT_LOOK_IS_DUE : 0);
        return;
    }
    if (prompts_take(PROMPT_IS_FIRST))
        holders_watch_for_exit();
    if (prompts_take(PROMPT_LOOK_IS_DUE)) {
        looks++;
        holders_search_soon(SEARCH_OF_OPTIMIZERS);
    }
    if (birth->flags & FLAG_LOADED && looks < MOST_LOOKS && atomic_exchange(&is_up_to_date, false))
        prompts_take(PROMPT_SAW_BACKWARD);
    if (atomic_exchange(&session.reporter.suspects_growth, false))
        holders_search_soon(SEARCH_AT_GROWTH);
    errno = saved;
}

static void forget_looks(void)
{
    prompt_bits = PROMPT_IS_FIRST;
    looks = 0;
    is_up_to_date = false;
}
AFTER_FORK(forget_looks);
