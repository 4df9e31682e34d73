/* What a script's sizes and sites show of which tensors follow the batch. */
#ifndef TOOLS_WHATIF_EVIDENCE_H
#define TOOLS_WHATIF_EVIDENCE_H

#include "tools/common/fail.h"
#include "tools/whatif/script.h"

/* The tags of the evidence. Its keys are sizes, stacks or makers. */
enum fact {
    SIZE_OF_WEIGHT,
    SIZE_WITH_ROLE, /* of a weight that is known as one, and not just by its gradient */
    SIZE_OF_ACTIVATION,
    SIZE_THAT_FOLLOWS, /* in a forward pass */
    SIZE_THAT_STAYS,
    SIZE_IN_WEIGHTED_LAYER,
    SIZE_OF_PAIRS,
    SIZE_FROM_WEIGHTS, /* that a layer with weights gives */
    STACK_RECURS,      /* in later steps */
    STACK_HAS_FREED,
    STACK_BIRTHS,
    STACK_FIRST_SIZE,
    STACK_OF_SEVERAL,
    STACK_OF_OTHERS, /* sizes than those of weights */
    MAKES_SCRATCH,
    MAKES_GRADIENTS,
    MAKES_OTHER_SIZES,     /* than those of weights */
    MAKES_WEIGHTS_SIZE,    /* that no activation has */
    MAKES_SECOND_OPERANDS, /* in casting: see note_operands */
};

struct evidence {
    struct table facts;
    uint64_t largest_activation;
    bool has_passes; /* of a model, which mark its steps */
    bool trains;
    bool may_cast;     /* its weights to another precision */
    bool makes_inputs; /* anew for each step */
};

/* Free its `facts`. */
void evidence_gather(struct evidence *evidence, const struct script *script);

static inline void note(struct evidence *evidence, enum fact fact, uint64_t key)
{
    die_unless(table_put(&evidence->facts, key, fact, 1));
}

static inline bool holds(const struct evidence *evidence, enum fact fact, uint64_t key)
{
    return table_get(&evidence->facts, key, fact);
}

static inline bool is_like_cast(const struct evidence *evidence, uint64_t size)
{
    return evidence->may_cast && holds(evidence, SIZE_OF_WEIGHT, 2 * size);
}

static inline bool is_like_weight(const struct evidence *evidence, uint64_t size)
{
    return holds(evidence, SIZE_OF_WEIGHT, size) || is_like_cast(evidence, size) ||
           (evidence->may_cast && size % 2 == 0 && holds(evidence, SIZE_OF_WEIGHT, size / 2));
}

static inline bool is_of_model(const struct family *family)
{
    enum hint hint = family_hint(family);

    return (role_outlasts_steps(family->role) && family->role != ROLE_KV_CACHE) ||
           (hint != HINT_NONE && hint != HINT_FORWARD && hint != HINT_KV_CACHE) ||
           family->site.traits & (SITE_OF_WEIGHTS | SITE_OF_POSITIONS) ||
           family->size <= SMALLEST_BLOCK;
}

/* What a convolution unfolds one sample into or, with no native frames to tell, a workspace. */
static inline bool is_scratch_of_layer(const struct family *family)
{
    uint32_t traits = family->site.traits;

    return family->is_brief && !family->is_copy &&
           (traits & SITE_NATIVE ? traits & SITE_UNFOLDS : traits & SITE_WEIGHTED_LAYER);
}

#endif
