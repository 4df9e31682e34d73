/* Finds the training passes in a script, and the repeated layers in each. Places are indexes of
 * acts. */
#ifndef TOOLS_WHATIF_LAYERS_H
#define TOOLS_WHATIF_LAYERS_H

#include "tools/whatif/script.h"

struct layer {
    uint32_t from, to;           /* in the forward pass */
    uint32_t back_from, back_to; /* the frees of what it saved; 0 if the pass never came */
};

struct pass {
    uint32_t from, turn, to; /* the backward pass begins at the turn */
    uint32_t first_layer, layer_count;
};

struct layers {
    VECTOR(struct pass) passes;
    VECTOR(struct layer) all;
    uint32_t *ends; /* by a tensor's birth: its free, or the count of acts */
    bool trains, are_calls;
    uint64_t saved, in_layers; /* bytes; the first leaves out the head and the loss */
};

struct layers layers_find(const struct script *script);
/* Whether an act makes a tensor in a layer that is still there when the pass turns. */
bool layers_is_saved(const struct layers *layers, const struct script *script,
                     const struct pass *pass, uint32_t place);
/* Why nothing can be said of the model's layers, or NULL. */
const char *layers_refusal(const struct layers *layers, const struct script *script);
void layers_free(struct layers *layers);

#endif
