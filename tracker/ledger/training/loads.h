/* Tells the tensors that were loaded from a file to be a model's weights from a checkpoint or a
 * dataset: layers run, and no other weights could account for that. */
#ifndef TRACKER_LEDGER_TRAINING_LOADS_H
#define TRACKER_LEDGER_TRAINING_LOADS_H

#include "tracker/ledger/training/forwards.h"

enum {
    LEAST_LOADED_WEIGHTS = 3, /* a dataset may be two tensors */
    /* A checkpoint with an optimizer's state stays within these multiples of its model. */
    MOST_CHECKPOINT_BYTES = 32,
    MOST_CHECKPOINT_TENSORS = 4
};

/* At a tensor's birth with a `sign` of 1, and at its death with -1. */
static inline void loads_count(struct loads *loads, const struct habits *habits,
                               const struct block *tensor, int sign)
{
    bool is_setup = hint_of_tensor(tensor) == HINT_MODEL_SETUP;
    struct tensor_count *count;

    if (!is_setup && !(habits->is_loaded && hint_of_tensor(tensor) == HINT_NONE))
        return;
    count = is_setup || tensor->born < loads->adopted ? &loads->weights : &loads->others;
    count->bytes += (uint64_t)sign * tensor->size;
    count->tensors += (uint64_t)sign;
}

/* A model that takes its weights from a file may still have made a few buffers. */
static inline void loads_note_call(struct loads *loads, uint64_t position)
{
    if (loads->others.tensors < LEAST_LOADED_WEIGHTS ||
        loads->others.tensors / MOST_CHECKPOINT_TENSORS < loads->weights.tensors ||
        loads->others.bytes / MOST_CHECKPOINT_BYTES < loads->weights.bytes)
        return;
    loads->adopted = position;
    loads->weights.bytes += loads->others.bytes;
    loads->weights.tensors += loads->others.tensors;
    loads->others = (struct tensor_count){0};
}

static inline bool loads_show_weight(const struct ledger *ledger, const struct block *tensor)
{
    return tensor->born < ledger->lifetimes.loads.adopted &&
           habits_of(ledger, tensor->account)->is_loaded &&
           habits_of(ledger, tensor->account)->most_live >= LEAST_LOADED_WEIGHTS;
}

#endif
