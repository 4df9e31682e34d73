/* Where a training loop is, and the roles of its tensors. Moments are positions in the event
 * stream. */
#ifndef TRACKER_LEDGER_BOOKS_TRAINING_H
#define TRACKER_LEDGER_BOOKS_TRAINING_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"

struct phases {
    uint8_t marks; /* of the event that is being applied */
    bool in_pass, in_optimizer, optimizer_records;
    bool recomputes; /* a forward pass has run inside a backward one: checkpointing is on */
    uint64_t began;  /* the pass or the optimizer call that is running, or was last */

    uint64_t passes;          /* that ran to their end */
    uint64_t passes_began[2]; /* the last of those, and the one before */
    uint64_t first_pass_began, first_pass_ended, pass_ended, optimizer_ended, step_ended;
    uint64_t failed, failed_phase_began;

    /* Counts of tensors that a pass made: in the one that runs, and left by earlier ones. */
    uint64_t newborn, survivors, survivors_after_pass, most_survivors;
    bool were_released, were_remade;
    struct table gradient_sizes; /* one more than the gradients of a size that no weight explains */
    struct table doubted_sizes;  /* of those: perhaps a workspace's, until one is released */

    uint64_t steps, passes_in_step, passes_in_last_step, most_passes_in_step;
    bool steps_are_regular;
};

/* Traces store these numbers. */
enum role {
    ROLE_UNKNOWN = 0,     /* nothing is trained yet, or it outlives passes for no reason below */
    ROLE_WEIGHTS = 1,     /* made in setting a model up, or early and of a gradient's size */
    ROLE_GRADIENTS = 2,   /* born in a backward pass, and outlived it */
    ROLE_OPTIMIZER = 3,   /* born in an optimizer's call, and outlived it */
    ROLE_ACTIVATIONS = 4, /* born outside those or recomputed, and freed in a backward pass */
    ROLE_TEMPORARIES = 5, /* any other with a short life, and workspaces */
    ROLE_KV_CACHE = 6,
    ROLES = 7
};

/* Bytes by role. What they leave of the tensors' total is unknown. */
struct role_sums {
    uint64_t bytes[ROLES];
};

/* What became of an account's earlier tensors. */
struct precedent {
    uint16_t votes[ROLES];
};

struct lifetimes {
    VECTOR(struct precedent) precedents; /* by account */
};

#endif
