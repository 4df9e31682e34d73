/* Where a job is in training or running its models, and the roles of its tensors. Moments are
 * positions in the event stream. */
#ifndef TRACKER_LEDGER_BOOKS_TRAINING_H
#define TRACKER_LEDGER_BOOKS_TRAINING_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"

enum {
    RECENT_FAILED_STEPS = 4,
    RECENT_FORWARDS = 8
};

struct phases {
    uint8_t marks; /* of the event that is being applied */
    bool in_pass, in_optimizer, optimizer_records;
    bool recomputes; /* a forward pass has run inside a backward one: checkpointing is on */
    uint64_t began;  /* the pass or the optimizer call that is running, or was last */

    uint64_t passes;          /* that ran to their end */
    uint64_t passes_began[2]; /* the last of those, and the one before */
    uint64_t first_pass_began, first_pass_ended, pass_ended, optimizer_ended, step_ended;
    uint64_t finished, failed; /* the last pass or optimizer call, and the last request */
    struct {
        uint64_t began, ended;
    } failed_steps[RECENT_FAILED_STEPS]; /* the latest first */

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
    ROLE_UNKNOWN = 0,     /* there is no evidence for any of these */
    ROLE_WEIGHTS = 1,     /* made in setting a model up, or early and of a gradient's size */
    ROLE_GRADIENTS = 2,   /* born in a backward pass, and outlived it */
    ROLE_OPTIMIZER = 3,   /* born in an optimizer's call, and outlived it */
    ROLE_ACTIVATIONS = 4, /* saved for a backward pass, whether or not it came */
    ROLE_TEMPORARIES = 5, /* any other with a short life, and workspaces */
    ROLE_KV_CACHE = 6,    /* by the name of what made it, or by how layers replace it */
    ROLES = 7
};

static inline bool role_outlasts_steps(enum role role)
{
    return role == ROLE_WEIGHTS || role == ROLE_GRADIENTS || role == ROLE_OPTIMIZER ||
           role == ROLE_KV_CACHE;
}

/* Bytes by role. What they leave of the tensors' total is unknown. */
struct role_sums {
    uint64_t bytes[ROLES];
};

/* What an account's tensors have done so far. */
struct habits {
    uint64_t last_born, last_size;
    uint32_t rises, stays;         /* births that were larger than a live one before, and others */
    uint32_t calls, calls_trained; /* that it had a part in, and that a backward pass followed */
    uint32_t outlasted, lingered;  /* deaths after the lap of their birth, and calls after it */
    uint32_t feeds;                /* the account in a graph that took one as its input, or 0 */
    uint32_t most_live;
    uint32_t in_call;      /* births since the latest of those began */
    uint16_t votes[ROLES]; /* what became of them */
    bool is_in_layer, concatenates, is_scratch, is_kv_cache, is_loaded,
        is_copied;       /* as its stack shows */
    bool keeps;          /* several from earlier rounds were live at once */
    bool has_several;    /* or of any rounds, outside layers */
    bool turns_over;     /* one had died before another was born */
    bool longer_ones;    /* a lap began with a larger one than the last */
    bool is_beside_call; /* it made a model's input, or something of its result */
};

struct call_input {
    uint64_t size;
    uint32_t account;
};

/* A call is a run of tensors that are born in layers. A loop may make nothing between its calls, so
 * a lap begins whenever a call's first account recurs. */
struct forwards {
    uint64_t count, began[RECENT_FORWARDS]; /* a ring */
    uint64_t first_began, lap_began, last_born, last_concatenated;
    uint64_t first_size, largest; /* of the latest call's tensors */
    uint64_t since;               /* tensors born after it */
    uint64_t interleavings;       /* of several threads' calls */
    uint32_t first_account;
    struct call_input outside, input; /* the latest tensor outside layers, and as the call began */
    bool is_running, input_grew, has_kv_cache;
};

/* Of live tensors. */
struct loads {
    struct tensor_count {
        uint64_t bytes, tensors;
    } weights, others; /* which were loaded from a file */
    uint64_t adopted;  /* those loaded before this are weights */
};

struct lifetimes {
    struct loads loads;
    VECTOR(struct habits) habits; /* by account */
    struct forwards forwards;
    struct table weight_sizes; /* in bytes, or with tag 1 in whole MiB */
};

#endif
