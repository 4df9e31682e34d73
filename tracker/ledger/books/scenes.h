/* How things stood on a device when a call ran out of memory. */
#ifndef TRACKER_LEDGER_BOOKS_SCENES_H
#define TRACKER_LEDGER_BOOKS_SCENES_H

#include "tracker/ledger/books/accounts.h"
#include "tracker/ledger/books/cache.h"
#include "tracker/ledger/books/piles.h"
#include "tracker/ledger/books/role_sites.h"
#include "tracker/ledger/books/training.h"

/* What the driver or MEMTRACK_LIMIT last refused a request for. */
struct denial {
    uint64_t limit, others; /* or 0 */
    uint64_t pool_limit;    /* the most that the pool which gave up may hold, or 0 */
    uint64_t room;          /* the most that the process could have reserved, or UNKNOWN */
    bool is_fresh;          /* no request has been granted or given up on since */
};

/* How far the job had come. */
struct milestone {
    uint64_t work, frees, passes, steps;
    uint64_t launches; /* among the work */
    uint64_t granted;  /* bytes in all, or UNKNOWN */
};

/* Tensors that earlier work left, and that no role accounts for. */
struct remains {
    uint64_t bytes, largest; /* in all, and of the stack */
    uint32_t stack;
    bool are_of_failure; /* most were made by a step that ran out of memory */
};

/* The step that a failure interrupted. */
struct open_step {
    uint64_t began;     /* a position */
    uint64_t bytes;     /* of its live tensors that go with the size of its batch */
    uint64_t inputs;    /* of a few others, that the job made just before them */
    uint64_t projected; /* what those would have come to, going by earlier steps; or 0 */
    uint64_t constant;  /* the part of that which would not shrink with the batch after all */
    uint64_t layers, layers_done; /* a guess, or 0 */
    uint64_t new_gradients;       /* that its backward pass has made */
    uint64_t optimizer_to_come;   /* of tensors that it makes for each gradient */
    bool in_forward, in_backward, in_optimizer;
    bool in_graph;  /* it saves tensors for a backward pass */
    bool is_rising; /* the steps before it kept needing more than any earlier one */
};

/* What takes a look at every block. */
struct survey {
    struct role_sums roles;
    struct piles piles;
    struct remains remains;
    struct open_step step;
    uint64_t idle;  /* in segments with no tensor */
    uint64_t burst; /* held by the lines that made blocks like the request, or the newest */
    bool is_done;
    bool in_burst; /* the request is the next of several like it */
    bool recomputes;
};

struct scene {
    uint64_t position; /* in the stream, plus one */
    uint64_t time, size;
    uint64_t reserved, allocated, cached;
    uint64_t pool; /* what the allocator that gave up holds in all; at most reserved */
    uint64_t overhead, rounding, epoch; /* or UNKNOWN */
    struct other_pool {
        uint64_t idle;
        uint32_t stack; /* of one of its segments */
    } other_pool;       /* of the hooked ones that the call did not go through, the most idle */
    struct denial refusal;
    struct pieces pieces; /* the largest is UNKNOWN outside a framework's cache */
    struct milestone progress;
    uint64_t granted_alike; /* by progress_granted_alike, for a pool's failure */
    struct survey survey;
};

struct account_snapshot {
    uint32_t account;
    struct holding holding;
};

/* What was live in one scene. */
struct live_snapshot {
    uint64_t position; /* the scene's, or 0 */
    VECTOR(struct account_snapshot) accounts;
    struct idle_sites idle;
    struct role_sites roles;
    struct holders holders;
};

/* An account in the last few steps that ended. */
struct step_size {
    uint64_t turnover, allocations; /* when they ended */
    uint64_t mean;                  /* of the blocks that it made in them, or 0 */
};

struct step_sizes {
    VECTOR(struct step_size) accounts;
    uint64_t ended;         /* the position at which the last step did */
    uint64_t new_gradients; /* bytes, among the first tensors of the pass that runs */
    uint64_t measured, due; /* positions: of the last measure, and the earliest for the next */
};

/* The tops of a device's passes, or of its steps if it has none. They leave out `gradients`. */
struct step_top {
    uint64_t allocated, position, lap; /* of the latest */
    uint64_t earlier, count;           /* the sum of those before it, and how many */
    uint64_t gradients;                /* that the latest pass began by making */
    bool has_gradients;                /* of an earlier pass */
};

/* Which of the last measures had a top above all earlier ones. */
struct step_records {
    uint64_t highest, measures;
    uint16_t recent; /* a bit for each */
};

#endif
