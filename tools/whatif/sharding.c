/* One rank of FSDP2, with `fully_shard` on each repeated layer and on the rest of the model, after
 * that was built on the device. Each rank keeps the recorded batch. */
#include "tools/whatif/edits.h"
#include "tools/whatif/insertions.h"
#include "tools/whatif/layers.h"

enum {
    /* Owners of FSDP's two streams, past those of any job. */
    GATHERING = 1 << 10,
    SCATTERING = GATHERING + 2,
    MOST_LAYERS = 1024
};

/* FSDP's tensors have slots after the job's. */
enum slot {
    SLOT_GATHERED, /* and the next, in turns */
    SLOT_LAYER = 2,
    SLOT_ROOT,
    SLOT_TO_SCATTER,
    SLOT_GRADIENTS, /* the root's shard, and then each layer's */
    SLOT_SHARDS = SLOT_GRADIENTS + MOST_LAYERS + 1
};

struct editor {
    struct insertions insertions;
    struct layers layers;
    uint32_t slots, devices, gathers;
    uint64_t root, sizes[MOST_LAYERS]; /* of the weights */
};

static void add(struct editor *editor, uint32_t place, uint32_t slot, uint32_t owner, uint64_t size)
{
    insert_free(&editor->insertions, place, editor->slots + slot);
    insert_new(&editor->insertions, place, editor->slots + slot, owner, size);
}

static void drop(struct editor *editor, uint32_t place, uint32_t slot)
{
    insert_free(&editor->insertions, place, editor->slots + slot);
}

static bool makes(const struct editor *editor, uint32_t place, enum role role)
{
    const struct script *script = editor->insertions.script;
    const struct act *act = &script->acts.items[place];

    return act->type == ACT_ALLOCATE && family_of(script, act)->role == role;
}

static uint64_t size_at(const struct editor *editor, uint32_t place)
{
    const struct script *script = editor->insertions.script;

    return family_of(script, &script->acts.items[place])->size;
}

/* Of those that are made between two places and are there at a third. */
static uint64_t sum(const struct editor *editor, enum role role, uint32_t from, uint32_t to,
                    uint32_t when)
{
    uint64_t bytes = 0;

    for (uint32_t place = from; place < to; place++)
        bytes += makes(editor, place, role) && editor->layers.ends[place] >= when
                     ? size_at(editor, place)
                     : 0;
    return bytes;
}

/* A layer's backward pass ends where the earlier layer's begins. */
static uint32_t end_of_backward(const struct layer *layers, uint32_t number)
{
    return number && layers[number - 1].back_from > layers[number].back_to
               ? layers[number - 1].back_from
               : layers[number].back_to;
}

/* A layer's weights are known by their gradients, which the first pass makes in any job. */
static const char *weigh(struct editor *editor, const struct pass *first)
{
    const struct layer *layers = editor->layers.all.items + first->first_layer;
    uint64_t weights = sum(editor, ROLE_WEIGHTS, 0, first->from, first->from);
    uint64_t gradients = sum(editor, ROLE_GRADIENTS, first->turn, first->to, 0);

    vector_each (pass, &editor->layers.passes) {
        if (pass->layer_count > first->layer_count || pass->layer_count > MOST_LAYERS)
            return "its passes run through different layers";
    }
    if (!layers->back_from)
        return "it needs a whole backward pass to go by";
    if (gradients < weights - weights / 10 || gradients > weights + weights / 10)
        return "its weights are not all trained together, so those of each layer are not known";
    editor->root = weights;
    for (uint32_t number = first->layer_count; number-- > 0;) {
        uint64_t size = sum(editor, ROLE_GRADIENTS, layers[number].back_from,
                            end_of_backward(layers, number), 0);

        size = size || number + 1 == first->layer_count ? size : editor->sizes[number + 1];
        editor->sizes[number] = size = size < editor->root ? size : editor->root;
        editor->root -= size;
    }
    return NULL;
}

static void shard_weights(struct editor *editor, uint32_t start)
{
    for (uint32_t place = 0, count = 0; place < start; place++) {
        if (!makes(editor, place, ROLE_WEIGHTS) || editor->layers.ends[place] < start)
            continue;
        add(editor, start, SLOT_SHARDS + count++, 0, size_at(editor, place) / editor->devices);
        insert_free(&editor->insertions, start, editor->insertions.script->acts.items[place].slot);
    }
}

/* The buffer before is let go only once the next has been filled. */
static void gather(struct editor *editor, uint32_t place, uint64_t size)
{
    add(editor, place, SLOT_GATHERED + ++editor->gathers % 2, GATHERING, size);
    drop(editor, place, SLOT_GATHERED + (editor->gathers + 1) % 2);
}

/* The gradients that were made from `from` on give way to a shard of them. */
static void scatter(struct editor *editor, uint32_t from, uint32_t place, uint32_t number,
                    uint64_t size)
{
    uint32_t released = 0;

    add(editor, place, SLOT_TO_SCATTER, 0, size);
    for (; from < place; from++) {
        if (!makes(editor, from, ROLE_GRADIENTS) || editor->layers.ends[from] < place)
            continue;
        insert_free(&editor->insertions, place, editor->insertions.script->acts.items[from].slot);
        released = editor->layers.ends[from];
    }
    add(editor, place, SLOT_GRADIENTS + number, SCATTERING, size / editor->devices);
    if (released)
        drop(editor, released, SLOT_GRADIENTS + number);
}

static void shard_pass(struct editor *editor, const struct pass *pass)
{
    const struct layer *layers = editor->layers.all.items + pass->first_layer;
    uint32_t end = pass->to;

    gather(editor, pass->from, editor->root);
    add(editor, pass->from, SLOT_ROOT, 0, editor->root);
    for (uint32_t number = 0; number < pass->layer_count; number++) {
        gather(editor, layers[number].from, editor->sizes[number]);
        add(editor, layers[number].from, SLOT_LAYER, 0, editor->sizes[number]);
        drop(editor, layers[number].to, SLOT_LAYER);
    }
    for (uint32_t number = pass->layer_count; number-- > 0 && layers[number].back_from;) {
        add(editor, layers[number].back_from, SLOT_LAYER, 0, editor->sizes[number]);
        drop(editor, layers[number].back_from, SLOT_GATHERED + editor->gathers % 2);
        gather(editor, layers[number].back_from, number ? editor->sizes[number - 1] : 0);
        drop(editor, end_of_backward(layers, number), SLOT_LAYER);
        scatter(editor, layers[number].back_from, end_of_backward(layers, number), number + 1,
                editor->sizes[number]);
    }
    /* The job may free its gradients before it next makes anything. */
    while (end > pass->turn && editor->insertions.script->acts.items[end - 1].type != ACT_ALLOCATE)
        end--;
    if (pass->to == pass->turn)
        return;
    drop(editor, end, SLOT_ROOT);
    scatter(editor, pass->turn, end, 0, editor->root);
    drop(editor, end, SLOT_TO_SCATTER);
}

const char *edit_to_shard(struct script *script, unsigned devices)
{
    struct editor editor = {
        .insertions.script = script, .slots = script->slots, .devices = devices};
    const char *refusal;

    if (script_traits(script) & SITE_SHARDED)
        return ALREADY_IN_USE;
    if (script_traits(script) & SITE_CHECKPOINTED)
        return "checkpointing hides its layers";
    if (script->recorded->layout.count)
        return "the recording begins after the model was built";
    if (evaluates_larger(script))
        return EVALUATES_LARGER;
    editor.layers = layers_find(script);
    if (!(refusal = layers_refusal(&editor.layers, script)
                        ?: weigh(&editor, editor.layers.passes.items))) {
        vector_each (family, &script->families)
            family->size /= family_hint(family) == HINT_OPTIMIZER ? devices : 1;
        shard_weights(&editor, editor.layers.passes.items->from);
        vector_each (pass, &editor.layers.passes)
            shard_pass(&editor, pass);
        insertions_apply(&editor.insertions);
    }
    layers_free(&editor.layers);
    return refusal;
}
