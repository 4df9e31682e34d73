/* Whatever a step makes follows the batch, unless it has the size of a weight, or of one in another
 * precision. Activations often have such a size too, and then the place that made it decides. */
#include "tools/whatif/batch.h"

#include "tools/common/fail.h"
#include "tools/whatif/partial_sums.h"
#include "tracker/ledger/books/totals.h"

/* The tags of the evidence. Its keys are sizes, stacks or makers. */
enum fact {
    SIZE_OF_WEIGHT,
    SIZE_OF_ACTIVATION,
    SIZE_THAT_FOLLOWS, /* in a forward pass */
    SIZE_THAT_STAYS,
    SIZE_IN_WEIGHTED_LAYER,
    SIZE_OF_PAIRS,
    SIZE_FROM_WEIGHTS, /* that a layer with weights gives */
    STACK_RECURS,      /* after the first pass */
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

enum {
    SMALLEST_MATRIX = 64 << 10,
    MOST_INPUTS = 2 /* from one line; more are a copy of the weights */
};

struct evidence {
    struct table facts;
    uint64_t largest_activation;
    bool may_cast;     /* its weights to another precision */
    bool makes_inputs; /* anew for each step */
};

static void note(struct evidence *evidence, enum fact fact, uint64_t key)
{
    die_unless(table_put(&evidence->facts, key, fact, 1));
}

static bool holds(const struct evidence *evidence, enum fact fact, uint64_t key)
{
    return table_get(&evidence->facts, key, fact);
}

static bool is_like_cast(const struct evidence *evidence, uint64_t size)
{
    return evidence->may_cast && holds(evidence, SIZE_OF_WEIGHT, 2 * size);
}

static bool is_like_weight(const struct evidence *evidence, uint64_t size)
{
    return holds(evidence, SIZE_OF_WEIGHT, size) || is_like_cast(evidence, size) ||
           (evidence->may_cast && size % 2 == 0 && holds(evidence, SIZE_OF_WEIGHT, size / 2));
}

static bool is_of_model(const struct family *family)
{
    enum hint hint = family_hint(family);

    return (role_outlasts_steps(family->role) && family->role != ROLE_KV_CACHE) ||
           (hint != HINT_NONE && hint != HINT_FORWARD && hint != HINT_KV_CACHE) ||
           family->site.traits & (SITE_OF_WEIGHTS | SITE_OF_POSITIONS) ||
           family->size <= SMALLEST_BLOCK;
}

/* What a convolution unfolds one sample into or, with no native frames to tell, a workspace. */
static bool is_scratch_of_layer(const struct family *family)
{
    uint32_t traits = family->site.traits;

    return family->is_brief && !family->is_copy &&
           (traits & SITE_NATIVE ? traits & SITE_UNFOLDS : traits & SITE_WEIGHTED_LAYER);
}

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
    uint32_t traits = family->site.traits;

    if (!(traits & SITE_PRODUCT) || traits & SITE_LINEAR || family_is_backward(family) ||
        family->is_copy || family->size < SMALLEST_MATRIX || is_of_model(family) ||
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

/* Outside the model, an input may have a weight's size, but only a loop over them has each. */
static bool loops_over_weights(const struct evidence *evidence, const struct family *family)
{
    return holds(evidence, STACK_OF_SEVERAL, family->stack) &&
           !holds(evidence, STACK_OF_OTHERS, family->stack);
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

static void gather(struct evidence *evidence, const struct script *script)
{
    vector_each (family, &script->families) {
        if (family->role == ROLE_WEIGHTS || family->role == ROLE_GRADIENTS)
            note(evidence, SIZE_OF_WEIGHT, family->size);
        if (family->site.traits & SITE_WEIGHTED_LAYER)
            note(evidence, SIZE_IN_WEIGHTED_LAYER, family->size);
        if (family->is_late)
            note(evidence, STACK_RECURS, family->stack);
        if (family->role == ROLE_GRADIENTS && family->site.maker)
            note(evidence, MAKES_GRADIENTS, family->site.maker);
    }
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
        if (compares_samples(evidence, family))
            note(evidence, SIZE_OF_PAIRS, family->size);
        if (family->size <= SMALLEST_BLOCK || !family->site.maker)
            continue;
        if (!is_like_weight(evidence, family->size))
            note(evidence, MAKES_OTHER_SIZES, family->site.maker);
        else if (!holds(evidence, SIZE_OF_ACTIVATION, family->size))
            note(evidence, MAKES_WEIGHTS_SIZE, family->site.maker);
    }
    note_operands(evidence, script);
}

static bool follows_weights(const struct evidence *evidence, const struct family *family)
{
    uint64_t maker = family->site.maker;

    if (!is_like_weight(evidence, family->size))
        return false;
    if (family->site.traits & SITE_AUTOCAST)
        return !holds(evidence, MAKES_OTHER_SIZES, maker) &&
               !holds(evidence, MAKES_SECOND_OPERANDS, maker);
    if (family_hint(family) == HINT_NONE && !(family->marks & MARK_BACKWARD))
        return loops_over_weights(evidence, family);
    if (holds(evidence, MAKES_GRADIENTS, maker) && holds(evidence, SIZE_OF_WEIGHT, family->size))
        return true;
    /* Forward passes make all sorts of sizes at one place, but few that no layer has made. */
    if (!family_is_backward(family))
        return !holds(evidence, SIZE_OF_ACTIVATION, family->size) &&
               (family->is_copy || !maker || holds(evidence, SIZE_OF_WEIGHT, family->size)) &&
               !holds(evidence, MAKES_OTHER_SIZES, maker);
    return !holds(evidence, SIZE_THAT_FOLLOWS, family->size) ||
           (!holds(evidence, MAKES_OTHER_SIZES, maker) &&
            holds(evidence, MAKES_WEIGHTS_SIZE, maker));
}

static bool is_bystander(const struct evidence *evidence, const struct family *family)
{
    return family->role == ROLE_UNKNOWN && family_hint(family) == HINT_NONE &&
           !family_is_backward(family) && family->outlasts_step &&
           !holds(evidence, STACK_RECURS, family->stack);
}

static void judge_forward(struct evidence *evidence, struct family *family)
{
    family->follows_batch = (!family->ends_early || holds(evidence, STACK_RECURS, family->stack)) &&
                            !is_of_model(family) && !is_scratch_of_layer(family) &&
                            !follows_weights(evidence, family);
    note(evidence, family->follows_batch ? SIZE_THAT_FOLLOWS : SIZE_THAT_STAYS, family->size);
    evidence->makes_inputs |= family->follows_batch && family_hint(family) == HINT_NONE &&
                              !(family->marks & MARK_IN_GRAPH) && family->role == ROLE_ACTIVATIONS;
}

/* A gradient has the size of what it is for. */
static bool has_fixed_size(const struct evidence *evidence, const struct family *family)
{
    return holds(evidence, SIZE_THAT_STAYS, family->size) &&
           !holds(evidence, SIZE_THAT_FOLLOWS, family->size);
}

static void judge_backward(const struct evidence *evidence, struct family *family)
{
    bool is_of_fixed =
        has_fixed_size(evidence, family) || holds(evidence, MAKES_SCRATCH, family->site.maker);

    family->follows_batch =
        !is_of_model(family) &&
        (family->site.traits & SITE_REDUCES ||
         !(is_of_fixed || is_scratch_of_layer(family) || follows_weights(evidence, family)));
}

/* A batch that is made once has the size of an activation, or at least is no larger than all. */
static void judge_bystander(const struct evidence *evidence, struct family *family)
{
    bool is_like_batch = holds(evidence, SIZE_THAT_FOLLOWS, family->size) ||
                         (!evidence->makes_inputs && family->size <= evidence->largest_activation);

    family->follows_batch =
        is_like_batch && !(is_like_weight(evidence, family->size) &&
                           table_get(&evidence->facts, family->stack, STACK_BIRTHS) > MOST_INPUTS);
    family->is_doubtful = family->follows_batch || !evidence->makes_inputs;
}

static bool is_of_pairs(const struct evidence *evidence, uint64_t size)
{
    return holds(evidence, SIZE_OF_PAIRS, size) ||
           (!holds(evidence, SIZE_FROM_WEIGHTS, size) &&
            (holds(evidence, SIZE_OF_PAIRS, size / 2) || holds(evidence, SIZE_OF_PAIRS, size * 4)));
}

bool batch_classify(struct script *script)
{
    struct evidence evidence = {0};

    gather(&evidence, script);
    vector_each (family, &script->families) {
        family->is_bystander = is_bystander(&evidence, family);
        if (!family_is_backward(family) && !family->is_bystander)
            judge_forward(&evidence, family);
    }
    vector_each (family, &script->families) {
        if (family->site.traits & SITE_UNFOLDS && family->size > LARGEST_SMALL_BLOCK &&
            has_fixed_size(&evidence, family))
            note(&evidence, MAKES_SCRATCH, family->site.maker);
    }
    vector_each (family, &script->families) {
        if (family_is_backward(family))
            judge_backward(&evidence, family);
        else if (family->is_bystander)
            judge_bystander(&evidence, family);
        family->is_of_pairs = is_of_pairs(&evidence, family->size);
    }
    partial_sums_measure(script);
    table_free(&evidence.facts);
    return evidence.largest_activation;
}

void batch_scale(struct script *script, double factor, bool at_worst)
{
    vector_each (family, &script->families) {
        double scaled = (double)family->size * factor * (family->is_of_pairs ? factor : 1) + 0.5;
        uint64_t size = scaled < (double)LARGEST_REQUEST ? (uint64_t)scaled : LARGEST_REQUEST;

        if (family->site.traits & SITE_REDUCES && family->follows_batch)
            family->size = partial_sums_scaled(family, factor);
        else if (at_worst && family->is_doubtful)
            family->size = larger_of(family->size, size);
        else if (family->follows_batch && family->size)
            family->size = larger_of(size, 1);
    }
}
