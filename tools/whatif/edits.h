/* Changes to the job itself. Each rewrites a script's copy, or says why it cannot. */
#ifndef TOOLS_WHATIF_EDITS_H
#define TOOLS_WHATIF_EDITS_H

#include "tools/whatif/script.h"

#define ALREADY_IN_USE "already in use"

#define EVALUATES_LARGER                                                                         \
    "its evaluation has larger tensors than its training, and their places in the cache cannot " \
    "be foreseen"

/* Returns why the change cannot be estimated, or NULL. */
typedef const char *edit_function(struct script *script, unsigned amount);

edit_function edit_to_bf16, edit_to_8bit_optimizer;
/* The amount is how many more tensors a layer makes before it lets one go. */
edit_function edit_to_checkpoint;
/* The amount is the number of devices. */
edit_function edit_to_shard;

static inline bool evaluates_larger(const struct script *script)
{
    uint64_t largest[2] = {0}; /* without gradients, and with them */

    vector_each (family, &script->families) {
        uint64_t *of_its_kind = &largest[!!(family->marks & (MARK_RECORDING | MARK_BACKWARD))];

        if ((family_hint(family) == HINT_FORWARD || family_is_backward(family)) &&
            family->follows_batch && !(family->site.traits & SITE_REDUCES) &&
            family->size > *of_its_kind)
            *of_its_kind = family->size;
    }
    return largest[true] && largest[false] > 2 * largest[true];
}

#endif
