/* Gradient checkpointing of each repeated layer. A layer keeps only its output, and makes the rest
 * again just before its part of the backward pass. */
#include "tools/whatif/edits.h"
#include "tools/whatif/insertions.h"
#include "tools/whatif/layers.h"

enum {
    SMALLEST_OUTPUT = 64 /* one part in so many of the largest; less is a statistic */
};

struct editor {
    struct insertions insertions;
    struct layers layers;
    unsigned uses;
    uint32_t
        slots; /* as many again are for tensors that are made twice, and the rest for outputs */
};

/* The last tensor of some size that outlives the layer; `to` if there is none. */
static uint32_t find_output(const struct editor *editor, const struct layer *layer)
{
    const struct script *script = editor->insertions.script;
    uint64_t largest = 0;
    uint32_t output = layer->to;

    for (uint32_t place = layer->from; place < layer->to; place++) {
        const struct act *act = &script->acts.items[place];

        if (act->type == ACT_ALLOCATE && editor->layers.ends[place] >= layer->to &&
            family_of(script, act)->follows_batch &&
            family_of(script, act)->size >= largest / SMALLEST_OUTPUT) {
            largest =
                family_of(script, act)->size > largest ? family_of(script, act)->size : largest;
            output = place;
        }
    }
    return output;
}

static void run_again(struct editor *editor, const struct pass *pass, const struct layer *layer,
                      uint32_t output)
{
    const struct script *script = editor->insertions.script;
    const uint32_t *ends = editor->layers.ends;
    uint32_t last = layer->to - 1;

    /* It stops once it has all that was saved. */
    while (last > layer->from &&
           (last == output || !layers_is_saved(&editor->layers, script, pass, last)))
        last--;
    for (uint32_t place = layer->from; place < layer->to; place++) {
        struct act act = script->acts.items[place];
        bool is_saved = layers_is_saved(&editor->layers, script, pass, place);

        if (act.type == ACT_FREE)
            insert_free(&editor->insertions, layer->back_from, act.slot + editor->slots);
        if (act.type != ACT_ALLOCATE || place == output || place > last ||
            (is_saved ? ends[place] >= pass->to : ends[place] >= layer->to))
            continue;
        act.slot += is_saved ? 0 : editor->slots;
        insert(&editor->insertions, layer->back_from, act);
    }
}

/* With no graph to hold it, a tensor goes once so many more have been made. */
static uint32_t end_of_use(const struct editor *editor, const struct layer *layer, uint32_t place)
{
    const struct script *script = editor->insertions.script;

    for (unsigned later = 0; ++place < layer->to && later < editor->uses;) {
        const struct act *act = &script->acts.items[place];

        later += act->type == ACT_ALLOCATE && family_of(script, act)->follows_batch &&
                 family_of(script, act)->size > LARGEST_SMALL_BLOCK;
    }
    return place;
}

static void checkpoint(struct editor *editor, const struct pass *pass, uint32_t number)
{
    const struct script *script = editor->insertions.script;
    const struct layer *layer = &editor->layers.all.items[pass->first_layer + number];
    const struct layer *next = number + 1 < pass->layer_count ? layer + 1 : layer;
    uint32_t output = find_output(editor, layer), kept = 2 * editor->slots + number;

    /* What outlives the backward pass is held by the job, and not by the graph. */
    for (uint32_t place = layer->from; place < layer->to; place++) {
        if (place != output && layers_is_saved(&editor->layers, script, pass, place) &&
            (editor->layers.ends[place] < pass->to || !layer->back_from))
            insert_free(&editor->insertions, end_of_use(editor, layer, place),
                        script->acts.items[place].slot);
    }
    if (output < layer->to && editor->layers.ends[output] < pass->turn && next != layer) {
        struct act act = script->acts.items[output];

        act.slot = kept;
        insert(&editor->insertions, editor->layers.ends[output] + 1, act);
        insert_free(&editor->insertions, next->back_to ?: pass->to + 1, kept);
    }
    if (layer->back_from)
        run_again(editor, pass, layer, output);
}

const char *edit_to_checkpoint(struct script *script, unsigned uses)
{
    struct editor editor = {.insertions.script = script, .slots = script->slots, .uses = uses};
    const char *refusal;

    if (script_traits(script) & SITE_CHECKPOINTED)
        return ALREADY_IN_USE;
    editor.layers = layers_find(script);
    if (!(refusal = layers_refusal(&editor.layers, script))) {
        vector_each (pass, &editor.layers.passes) {
            for (uint32_t number = 0; number < pass->layer_count; number++)
                checkpoint(&editor, pass, number);
        }
        insertions_apply(&editor.insertions);
    }
    layers_free(&editor.layers);
    return refusal;
}
