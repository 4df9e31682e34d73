#include "tools/whatif/evidence.h"

#include "tracker/ledger/books/totals.h"

enum {
    SMALLEST_MATRIX = 64 << 10
};

static bool is_surely_activation(const struct evidence *evidence, const struct family *family)
{
    uint32_t traits = family->site.traits;

    if (is_of_model(family) || family_is_backward(family) || is_scratch_of_layer(family))
        return false;
    if (traits & SITE_NATIVE && !(traits & SITE_COMPILED))
        return traits & SITE_LAYER && !family->is_copy;
    return family_hint(family) == HINT_FORWARD &&
           !(traits & SITE_WEIGHTED_LAYER && is_like_cast(evidence, family->size));
}

/* Autocast copies a layer's weight, and then its input. */
static void note_operands(struct evidence *evidence, const struct script *script)
{
    const struct family *last = NULL;

    vector_each (act, &script->acts) {
        const struct family *family = act->type == ACT_ALLOCATE ? family_of(script, act) : NULL;

        if (!family)
            continue;
        if (!(family->site.traits & SITE_AUTOCAST))
            family = NULL;
        else if (last && last->size >= SMALLEST_MATRIX && last->site.maker != family->site.maker)
            note(evidence, MAKES_SECOND_OPERANDS, family->site.maker);
        last = family;
    }
}

/* A contrastive loss multiplies the batch by itself, into a square that no weight explains. */
static bool compares_samples(const struct evidence *evidence, const struct family *family)
{
    if (!(family->site.traits & SITE_PRODUCT) || family->is_copy ||
        family->size < SMALLEST_MATRIX || is_of_model(family) ||
        holds(evidence, SIZE_FROM_WEIGHTS, family->size) ||
        holds(evidence, SIZE_OF_WEIGHT, family->size))
        return false;
    for (uint64_t bytes = 2; bytes <= 4; bytes *= 2) {
        uint64_t side = 0;

        for (uint64_t bit = 1 << 24; bit; bit /= 2)
            side += (side + bit) * (side + bit) * bytes <= family->size ? bit : 0;
        if (side * side * bytes == family->size)
            return !holds(evidence, SIZE_OF_WEIGHT, side * bytes);
    }
    return false;
}

/* Only after the last linear layer, since a model may multiply by its weights by hand. */
static void note_pairs(struct evidence *evidence, const struct script *script)
{
    uint64_t square = 0;
    bool has_linear = false;

    vector_each (act, &script->acts) {
        const struct family *family = act->type == ACT_ALLOCATE ? family_of(script, act) : NULL;

        if (!family)
            continue;
        if (square && (family_is_backward(family) || family->is_refused))
            note(evidence, SIZE_OF_PAIRS, square);
        has_linear |= family->site.traits & SITE_LINEAR;
        if (family->site.traits & SITE_LINEAR || family_is_backward(family))
            square = 0;
        else if (has_linear && compares_samples(evidence, family))
            square = family->size;
    }
}

static void note_size_at_stack(struct evidence *evidence, const struct family *family)
{
    uint32_t units = (uint32_t)(family->size % UINT32_MAX) ?: 1;
    uint32_t first = table_get(&evidence->facts, family->stack, STACK_FIRST_SIZE);

    if (family->size > SMALLEST_BLOCK && !is_like_weight(evidence, family->size))
        note(evidence, STACK_OF_OTHERS, family->stack);
    die_unless(table_put(&evidence->facts, family->stack, STACK_BIRTHS,
                         (table_get(&evidence->facts, family->stack, STACK_BIRTHS) + family->births)
                             ?: 1));
    if (!first)
        die_unless(table_put(&evidence->facts, family->stack, STACK_FIRST_SIZE, units));
    else if (first != units)
        note(evidence, STACK_OF_SEVERAL, family->stack);
}

/* With no native frames, autocast shows as layers that make a half of most weights. */
static bool may_cast(const struct evidence *evidence, const struct script *script)
{
    int64_t lead = 0;

    vector_each (family, &script->families) {
        if (family->role == ROLE_WEIGHTS && family->size >= SMALLEST_MATRIX)
            lead += holds(evidence, SIZE_IN_WEIGHTED_LAYER, family->size / 2) ? 1 : -1;
    }
    return lead > 0 || script_traits(script) & SITE_NATIVE;
}

/* With no model, a loop shows as a line that makes a tensor after one of its own has gone. */
static void note_turnover(struct evidence *evidence, const struct script *script)
{
    vector_each (act, &script->acts) {
        uint32_t stack = act->type <= ACT_FREE ? family_of(script, act)->stack : 0;

        if (act->type == ACT_FREE)
            note(evidence, STACK_HAS_FREED, stack);
        else if (stack && holds(evidence, STACK_HAS_FREED, stack))
            note(evidence, STACK_RECURS, stack);
    }
}

void evidence_gather(struct evidence *evidence, const struct script *script)
{
    vector_each (family, &script->families) {
        if (family->role == ROLE_WEIGHTS || family->role == ROLE_GRADIENTS)
            note(evidence, SIZE_OF_WEIGHT, family->size);
        if (family->site.traits & SITE_WEIGHTED_LAYER)
            note(evidence, SIZE_IN_WEIGHTED_LAYER, family->size);
        if (family->role == ROLE_WEIGHTS)
            note(evidence, SIZE_WITH_ROLE, family->size);
        evidence->has_passes |= family->is_late;
        if (family->is_late)
            note(evidence, STACK_RECURS, family->stack);
        if (family->role == ROLE_GRADIENTS && family->site.maker)
            note(evidence, MAKES_GRADIENTS, family->site.maker);
    }
    if (!evidence->has_passes)
        note_turnover(evidence, script);
    evidence->trains = script_trains(script);
    evidence->may_cast = may_cast(evidence, script);
    vector_each (family, &script->families) {
        if (!is_surely_activation(evidence, family))
            continue;
        note(evidence, SIZE_OF_ACTIVATION, family->size);
        if (family->site.traits & SITE_LINEAR)
            note(evidence, SIZE_FROM_WEIGHTS, family->size);
        evidence->largest_activation = larger_of(evidence->largest_activation, family->size);
    }
    vector_each (family, &script->families) {
        note_size_at_stack(evidence, family);
        if (family->size <= SMALLEST_BLOCK || !family->site.maker)
            continue;
        if (!is_like_weight(evidence, family->size))
            note(evidence, MAKES_OTHER_SIZES, family->site.maker);
        else if (!holds(evidence, SIZE_OF_ACTIVATION, family->size))
            note(evidence, MAKES_WEIGHTS_SIZE, family->site.maker);
    }
    note_operands(evidence, script);
    note_pairs(evidence, script);
}
