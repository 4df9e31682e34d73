/* What was piling up on a device when it ran out of memory. */
#ifndef TRACKER_LEDGER_BOOKS_PILES_H
#define TRACKER_LEDGER_BOOKS_PILES_H

#include <stdbool.h>
#include <stdint.h>

struct pile {
    uint64_t bytes; /* that not keeping it would free; 0 if there is no such pile */
    uint64_t blocks;
    uint64_t rounds;   /* of the job's loop, that have added to it */
    uint32_t stack;    /* that made most of it */
    bool is_tensors;   /* and not plain blocks */
    bool is_one_block; /* which is copied into a larger one in each round */
    bool is_computed;  /* by a compiled function, and not just filled or copied */
    bool is_stepwise;  /* the rounds are the job's steps */
};

struct piles {
    struct pile growth;
    struct pile unused_graph; /* saved for a backward pass that has not come */
};

#endif
