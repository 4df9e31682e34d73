/* The accounts that keep passing their own highs. */
#ifndef TRACKER_LEDGER_BOOKS_GROWTH_H
#define TRACKER_LEDGER_BOOKS_GROWTH_H

#include <stdint.h>

#include "tracker/base/memory.h"

enum {
    LONG_STRETCH = 64 /* rounds */
};

/* An account at a new high. */
struct high_point {
    uint64_t bytes, blocks;
    uint64_t newest;   /* the size of the block that made it */
    uint64_t reserved; /* the device's */
    uint64_t time, step;
    uint64_t work; /* the job's allocations so far: a clock that runs at the job's own pace */
};

/* A run of new highs. It ends when the account has given back nearly everything. */
struct stretch {
    struct high_point first, last;
    /* The first highs of its second step and of its latest: whole steps lie between them. */
    struct step_high {
        uint64_t bytes, step;
    } second, latest;
    uint64_t base;               /* the bytes that it rose from */
    uint64_t rounds;             /* highs with a free or the end of a step before them */
    uint64_t steps;              /* that had a high in them */
    uint64_t halved, finished;   /* the work when it fell to a half, and when it ended; or 0 */
    uint64_t larger_temporaries; /* in the whole job, while it rose */
};

struct growth_watch {
    uint32_t account;
    bool repeats;                       /* more than one long stretch has ended */
    uint64_t frees, larger_temporaries; /* the job's, at the latest high and at the first */
    struct stretch current, past;       /* `past` is the highest long one that ended */
};

/* An account's part. Only passing one of the two levels costs a call. */
struct growth_marks {
    uint64_t high, floor;
    uint64_t earliest, latest; /* the work at its allocations */
    uint32_t watch;            /* an index plus one */
};

struct growth {
    uint64_t work, frees;
    uint64_t larger_temporaries; /* new highs made by a lone block: a temporary larger than ever
                                    before */
    VECTOR(struct growth_watch) watches; /* at most one for each account */
};

#endif
