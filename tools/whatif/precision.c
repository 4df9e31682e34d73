/* Fewer bytes a number: bf16 for the model, and 8 bits for Adam's state. Events have no types, but
 * the names of the functions that take cuBLAS's workspace do. */
#include "tools/whatif/edits.h"

enum {
    /* As bitsandbytes has them. */
    FEWEST_QUANTISED = 4096,
    ELEMENTS_A_SCALE = 256,
    SCALE_BYTES = 4,
    MINOR_SHARE = 20 /* one part in so many */
};

#define TYPE_IS_UNKNOWN "its stacks do not show the type of its weights"

/* The bytes of a weight, or 0. */
static unsigned weight_bytes(const struct script *script)
{
    uint32_t traits = script_traits(script);

    vector_each (family, &script->families) {
        if (family->site.traits & SITE_AUTOCAST && !family->follows_batch &&
            family->size > SMALLEST_BLOCK)
            return 4;
    }
    return traits & SITE_HALF_PRODUCT                          ? 2
           : traits & (SITE_FLOAT_PRODUCT | SITE_FLOAT_UPDATE) ? 4
                                                               : 0;
}

const char *edit_to_8bit_optimizer(struct script *script, unsigned unused)
{
    unsigned bytes = script_traits(script) & SITE_FLOAT_UPDATE ? 4 : weight_bytes(script);
    bool has_state = false;

    (void)unused;
    if (script_traits(script) & SITE_EIGHT_BITS)
        return ALREADY_IN_USE;
    if (script_traits(script) & SITE_SHARDED)
        return "it is not estimated for a job that is sharded";
    vector_each (family, &script->families) {
        uint64_t elements = family->size / (bytes ?: 1);

        if (!(family->site.traits & SITE_TORCH_ADAM))
            continue;
        has_state |= !family->is_scratch;
        if (family->is_scratch)
            family->size = 0;
        else if (elements >= FEWEST_QUANTISED)
            family->size = elements + elements / ELEMENTS_A_SCALE * SCALE_BYTES;
    }
    return !has_state ? "no state of Adam's was seen being made" : !bytes ? TYPE_IS_UNKNOWN : NULL;
}

/* Of two tensors that one operation makes in turn, the one that holds no floats, or NULL. A
 * normalisation's steps before its last stay in fp32. */
static struct family *keeps_its_type(struct family *first, struct family *second)
{
    uint32_t both = first->site.traits & second->site.traits;

    if (both & SITE_DROPOUT && 4 * first->size == second->size)
        return first;
    if (both & SITE_DROPOUT && first->size == 4 * second->size)
        return second;
    if (both & SITE_POOLS && 2 * first->size == second->size)
        return second;
    return both & SITE_FLOAT_NORM ? first : NULL;
}

static void find_kept_types(struct script *script)
{
    struct family *last = NULL;
    uint64_t loss = 0;
    unsigned gradients_of_loss = 0;

    vector_each (act, &script->acts) {
        struct family *family = act->type == ACT_ALLOCATE ? family_of(script, act) : NULL, *kept;

        if (!family)
            continue;
        if (last && (kept = keeps_its_type(last, family)))
            kept->keeps_type = true;
        /* A job's own `logits.float()` leaves no sign while they are fp32 already. */
        if (family->site.traits & SITE_LOSS &&
            (family->site.traits & SITE_FLOAT_LOSS || script->lean == LEAN_MOST)) {
            family->keeps_type = true;
            loss = family->size;
            gradients_of_loss = 2;
        } else if (gradients_of_loss && family_is_backward(family) && family->size == loss) {
            family->keeps_type = gradients_of_loss--;
        }
        family->keeps_type |=
            family_hint(family) == HINT_WORKSPACE ||
            family->site.traits & (SITE_REDUCES | SITE_FLOAT_LOSS | SITE_INTEGERS);
        last = family;
    }
}

/* Such as a dataset, which may hold anything and may stay as it is. */
static bool keeps_much_data(const struct script *script)
{
    uint64_t data = 0, model = 0;

    vector_each (family, &script->families) {
        if (family->is_bystander && !family->follows_batch)
            data += family->size * family->births;
        else if (family->role == ROLE_WEIGHTS || family->role == ROLE_OPTIMIZER)
            model += family->size * family->births;
    }
    return data > model / MINOR_SHARE;
}

const char *edit_to_bf16(struct script *script, unsigned unused)
{
    uint32_t traits = script_traits(script);

    (void)unused;
    if (traits & (SITE_HALF_PRODUCT | SITE_AUTOCAST))
        return ALREADY_IN_USE ", or fp16 is";
    if (!weight_bytes(script))
        return TYPE_IS_UNKNOWN;
    if (traits & SITE_OWN_ATTENTION)
        return "its attention works differently in bf16";
    if (keeps_much_data(script))
        return "it keeps data on the device, whose type is not known";
    if (evaluates_larger(script))
        return EVALUATES_LARGER;
    find_kept_types(script);
    vector_each (family, &script->families)
        family->size -= family->keeps_type ? 0 : family->size / 2;
    return NULL;
}
