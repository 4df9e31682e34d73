/* Whatever a step makes follows the batch, unless it has the size of a weight, or of one in another
 * precision. Activations often have such a size too, and then the place that made it decides. */
#include "tools/whatif/batch.h"

#include "tools/whatif/evidence.h"
#include "tools/whatif/partial_sums.h"
#include "tracker/ledger/books/totals.h"

enum {
    MOST_INPUTS = 2 /* from one line; more are a copy of the weights */
};

/* Outside the model, an input may have a weight's size, but only a loop over them has each. */
static bool loops_over_weights(const struct evidence *evidence, const struct family *family)
{
    return holds(evidence, STACK_OF_SEVERAL, family->stack) &&
           !holds(evidence, STACK_OF_OTHERS, family->stack);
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
        return !(family->site.traits & SITE_LAYER) && loops_over_weights(evidence, family);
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
    bool is_kept = !evidence->has_passes || (family->role == ROLE_UNKNOWN && family->outlasts_step);

    return is_kept && family_hint(family) == HINT_NONE && !family_is_backward(family) &&
           !family->is_refused && !holds(evidence, STACK_RECURS, family->stack);
}

static void judge_forward(struct evidence *evidence, struct family *family)
{
    bool recurs = holds(evidence, STACK_RECURS, family->stack);
    bool is_of_setup = evidence->has_passes && family->ends_early && !recurs;
    bool is_fresh = recurs && (family->is_copy || family->site.traits & SITE_DRAWS);

    family->follows_batch = !is_of_setup && !is_of_model(family) && !is_scratch_of_layer(family) &&
                            !follows_weights(evidence, family);
    note(evidence, family->follows_batch ? SIZE_THAT_FOLLOWS : SIZE_THAT_STAYS, family->size);
    evidence->makes_inputs |= family->follows_batch && family_hint(family) == HINT_NONE &&
                              !(family->marks & MARK_IN_GRAPH) &&
                              (is_fresh || family->role == ROLE_ACTIVATIONS);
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

/* A batch that is made once has the size of an activation, or at least is no larger than all. What
 * a model that does not train is given several of, such as keys and values, is likely its cache. */
static void judge_bystander(const struct evidence *evidence, struct family *family)
{
    uint32_t births = table_get(&evidence->facts, family->stack, STACK_BIRTHS);
    bool is_like_batch = holds(evidence, SIZE_THAT_FOLLOWS, family->size) ||
                         (!evidence->makes_inputs && family->size <= evidence->largest_activation);
    bool is_cache =
        evidence->has_passes && !evidence->trains && family->births > 1 && !family->is_copy;
    bool is_weight = holds(evidence, SIZE_OF_WEIGHT, family->size) &&
                     !holds(evidence, SIZE_WITH_ROLE, family->size);
    bool is_copy = is_like_weight(evidence, family->size) && births > MOST_INPUTS;

    family->is_bystander = !is_weight;
    family->follows_batch = (is_like_batch || is_cache) && !is_weight && !is_copy;
    family->is_doubtful = family->follows_batch ||
                          !(is_weight || is_copy || (evidence->makes_inputs && evidence->trains));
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
    bool follows = false;

    evidence_gather(&evidence, script);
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
        follows |= family->follows_batch && family->site.traits & (SITE_NATIVE | SITE_PYTHON) &&
                   !family->is_bystander && !family->is_refused;
        family->is_of_pairs = is_of_pairs(&evidence, family->size);
    }
    partial_sums_measure(script);
    table_free(&evidence.facts);
    return evidence.largest_activation || (follows && !evidence.has_passes);
}

void batch_scale(struct script *script, double factor)
{
    vector_each (family, &script->families) {
        double scaled = (double)family->size * factor * (family->is_of_pairs ? factor : 1) + 0.5;
        uint64_t size = scaled < (double)LARGEST_REQUEST ? (uint64_t)scaled : LARGEST_REQUEST;

        if (family->site.traits & SITE_REDUCES && family->follows_batch)
            family->size = partial_sums_scaled(family, factor);
        else if (family->is_doubtful && script->lean != LEAN_LIKELY)
            family->size = (script->lean == LEAN_MOST) == (factor > 1) ? size : family->size;
        else if (family->follows_batch && family->size)
            family->size = larger_of(size, 1);
    }
}
