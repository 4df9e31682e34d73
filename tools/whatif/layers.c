/* Layers that a loop calls in turn save their tensors from the same stacks, in the same order. */
#include "tools/whatif/layers.h"

#include <stdlib.h>

#include "tools/common/fail.h"
#include "tracker/base/sort.h"

enum {
    LONGEST_PERIOD = 256,
    MOST_RUNS = 2,   /* as an encoder's and a decoder's */
    LEAST_SHARE = 10 /* a run has one part in so many of what its pass saves */
};

struct saved {
    uint64_t key; /* of its Python lines and its size; 0 once it is in a layer */
    uint64_t bytes_before, size;
    uint32_t place, next_place; /* the next may be one that is not listed */
};

struct finder {
    const struct script *script;
    struct layers *layers;
    VECTOR(struct saved) saved; /* of one pass */
};

struct run {
    size_t start, period, length;
    uint64_t bytes;
};

static uint32_t *find_ends(const struct script *script)
{
    uint32_t *ends = or_die(calloc(script->acts.count + 1, sizeof *ends));
    uint32_t *frees = or_die(calloc(script->slots + 1, sizeof *frees));

    for (uint32_t place = (uint32_t)script->acts.count; place-- > 0;) {
        struct act act = script->acts.items[place];

        if (act.type == ACT_FREE)
            frees[act.slot] = place;
        if (act.type == ACT_ALLOCATE) {
            ends[place] = frees[act.slot] ?: (uint32_t)script->acts.count;
            frees[act.slot] = 0;
        }
    }
    free(frees);
    return ends;
}

bool layers_is_saved(const struct layers *layers, const struct script *script,
                     const struct pass *pass, uint32_t place)
{
    const struct act *act = &script->acts.items[place];
    const struct family *family = act->type == ACT_ALLOCATE ? family_of(script, act) : NULL;

    return family && family_hint(family) == HINT_FORWARD && layers->ends[place] >= pass->turn &&
           family->size > SMALLEST_BLOCK && !(family->site.traits & SITE_OF_POSITIONS);
}

/* Twice a period is one too, and has to cover a layer more to win. The last layer may save less,
 * as nothing may need its output. */
static struct run heaviest_run(const struct saved *saved, size_t count)
{
    struct run best = {0};

    for (size_t period = 1; period < count && period <= LONGEST_PERIOD; period++) {
        for (size_t start = 0, end; start + period < count; start = end + 1) {
            struct run run = {.start = start, .period = period};
            const struct saved *last;

            for (end = start; end + period < count && saved[end].key &&
                              saved[end].key == saved[end + period].key;)
                end++;
            run.length = end + period - start;
            run.length -= 2 * (run.length % period) > period ? 0 : run.length % period;
            last = &saved[start + run.length - 1];
            run.bytes = last->bytes_before + last->size - saved[start].bytes_before;
            if (best.period && period % best.period == 0 && run.length < best.length + best.period)
                continue;
            best = run.length > period && run.length > 2 && run.bytes > best.bytes ? run : best;
        }
    }
    return best;
}

static void add_layer(struct finder *finder, const struct pass *pass, const struct saved *first,
                      const struct saved *next)
{
    struct layer layer = {.from = first->place, .to = next[-1].next_place};

    for (const struct saved *saved = first; saved < next; saved++) {
        uint32_t end = finder->layers->ends[saved->place];

        if (end >= pass->to)
            continue;
        layer.back_from = layer.back_from && layer.back_from < end ? layer.back_from : end;
        layer.back_to = layer.back_to > end ? layer.back_to : end + 1;
    }
    die_unless(vector_push(&finder->layers->all, layer));
}

static int by_place(const void *first, const void *second)
{
    return ORDER(((const struct layer *)first)->from, ((const struct layer *)second)->from);
}

/* What is saved only once is left out, since a first layer often has some more of its own.
 * Returns the bytes of the rest. */
static uint64_t list_saved(struct finder *finder, const struct pass *pass)
{
    struct table uses = {0};
    size_t kept = 0;
    uint64_t bytes = 0, alone = 0;

    finder->saved.count = 0;
    for (uint32_t place = pass->from; place < pass->turn; place++) {
        const struct family *family;
        struct saved saved = {.place = place, .next_place = pass->turn};

        if (!layers_is_saved(finder->layers, finder->script, pass, place))
            continue;
        family = family_of(finder->script, &finder->script->acts.items[place]);
        saved.key = hash_mix(family->site.lines + family->is_copy, saved.size = family->size);
        if (finder->saved.count)
            finder->saved.items[finder->saved.count - 1].next_place = place;
        die_unless(vector_push(&finder->saved, saved) &&
                   table_put(&uses, saved.key, 0, table_get(&uses, saved.key, 0) + 1));
    }
    vector_each (saved, &finder->saved) {
        if (table_get(&uses, saved->key, 0) == 1) {
            alone += saved->size;
            continue;
        }
        finder->layers->saved += alone + saved->size;
        alone = 0;
        saved->bytes_before = bytes;
        bytes += saved->size;
        finder->saved.items[kept++] = *saved;
    }
    finder->saved.count = kept;
    table_free(&uses);
    return bytes;
}

/* New input amid the layers shows that they are whole calls of a model. */
static bool takes_input(const struct script *script, uint32_t from, uint32_t to)
{
    for (const struct act *act = script->acts.items + from; act < script->acts.items + to; act++) {
        const struct family *family = act->type == ACT_ALLOCATE ? family_of(script, act) : NULL;

        if (family && family->follows_batch && family_hint(family) == HINT_NONE &&
            !(family->marks & MARK_IN_GRAPH))
            return true;
    }
    return false;
}

static void add_pass(struct finder *finder, struct pass pass)
{
    struct layers *layers = finder->layers;
    uint64_t bytes = list_saved(finder, &pass);

    pass.first_layer = (uint32_t)layers->all.count;
    layers->trains = true;
    for (unsigned i = 0; i < MOST_RUNS; i++) {
        struct run run = heaviest_run(finder->saved.items, finder->saved.count);
        struct saved *first;

        if (run.bytes <= bytes / LEAST_SHARE)
            break;
        first = finder->saved.items + run.start;
        layers->in_layers += run.bytes;
        layers->are_calls |= takes_input(finder->script, first->place, first[run.length - 1].place);
        for (size_t n = 0; n < run.length; n += run.period)
            add_layer(finder, &pass, first + n,
                      first + (n + run.period < run.length ? n + run.period : run.length));
        for (size_t n = 0; n < run.length; n++)
            first[n].key = 0;
    }
    if (!(pass.layer_count = (uint32_t)layers->all.count - pass.first_layer))
        return;
    sort(layers->all.items + pass.first_layer, pass.layer_count, sizeof(struct layer), by_place);
    die_unless(vector_push(&layers->passes, pass));
}

/* A refusal in a forward pass turns it, and no backward pass follows. */
struct layers layers_find(const struct script *script)
{
    struct layers layers = {.ends = find_ends(script)};
    struct finder finder = {.script = script, .layers = &layers};
    struct pass pass = {0};
    uint32_t count = (uint32_t)script->acts.count;

    for (uint32_t place = 0; place <= count; place++) {
        const struct act *act = place < count ? &script->acts.items[place] : NULL;
        const struct family *family =
            act && act->type == ACT_ALLOCATE ? family_of(script, act) : NULL;
        bool is_backward = family && family->marks & MARK_BACKWARD;

        if (pass.from && !pass.turn && family &&
            (is_backward || (family->is_refused && family->size)))
            pass.turn = place;
        if (pass.turn && (!act || (family && !is_backward) || (family && family->is_refused))) {
            pass.to = place;
            add_pass(&finder, pass);
            pass = (struct pass){0};
        }
        if (!pass.from && family && !is_backward && family_hint(family) == HINT_FORWARD)
            pass.from = place;
    }
    vector_free(&finder.saved);
    return layers;
}

const char *layers_refusal(const struct layers *layers, const struct script *script)
{
    if (!layers->trains)
        return "no backward pass was recorded";
    vector_each (family, &script->families) {
        if (family->marks & MARK_BACKWARD && family->marks & MARK_RECORDING)
            return "its backward passes record graphs of their own";
    }
    if (layers->are_calls)
        return "it calls its model several times in a pass";
    if (script_traits(script) & SITE_COMPILED)
        return "its layers are compiled";
    return !layers->in_layers || layers->in_layers < layers->saved - layers->saved / 4
               ? "its layers are not alike, so the result depends on which are chosen"
               : NULL;
}

void layers_free(struct layers *layers)
{
    vector_free(&layers->passes);
    vector_free(&layers->all);
    free(layers->ends);
}
