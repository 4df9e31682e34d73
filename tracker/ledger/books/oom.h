/* The calls that ran out of memory, with what was so at the time. */
#ifndef TRACKER_LEDGER_BOOKS_OOM_H
#define TRACKER_LEDGER_BOOKS_OOM_H

#include "tracker/ledger/books/scenes.h"

enum {
    MOST_FAILURES = 512,
    MOST_SNAPSHOTS = 8
};

enum finality {
    MAY_RETRY,
    /* A framework's allocator empties its cache and retries. It says if it gives up, unless it
     * fails on the way, as one does whose own query of the device gets no answer. */
    ALLOCATOR_RETRIES,
    FINAL
};

/* A smaller request has fitted, but it may be the next buffer of a program that checks later. The
 * refusals count only if the job ends badly before it has shown that it went on working. */
struct doubt {
    uint64_t until; /* or 0 for no doubt */
    uint64_t granted_size;
    bool was_given_back;
};

/* The latest refusals of a failure: one request, asked for again or smaller. */
struct tries {
    uint64_t streak;          /* 0 once no further try can follow */
    uint64_t first, position; /* in the stream, of the first try anywhere and of the last size */
    uint64_t count;
    uint64_t size, larger_size; /* the last, and the one before it or 0 */
    uint64_t time;              /* when the size last fell */
    uint64_t frees;             /* how many there had been by then */
    double ratio_beside;        /* in hundredths: how another buffer has shrunk since, or 0 */
    struct doubt doubt;
    uint32_t stack;
    uint8_t kind;
    bool is_second; /* the allocator has emptied its cache, and was refused again */
};

/* A call that ran out of memory, and that no retry has cancelled. */
struct failure {
    uint64_t number; /* never 0, and never used again */
    uint64_t count;
    uint64_t last_time, last_position; /* of its latest refusal */
    struct scene first, last;
    uint64_t repeats; /* the refusals that `last` stands for: nothing was granted between them */
    struct tries tries;
    uint32_t stack;
    uint32_t function, subject; /* as in EVENT_NO_ROOM */
    uint16_t activity;
    enum finality finality;
    uint8_t device;
    uint8_t role;          /* that was stated for the request, or ROLE_UNKNOWN */
    bool is_frameworks;    /* its allocator will say if it gives up */
    bool is_pools;         /* that allocator is not PyTorch's cache */
    bool may_be_unchecked; /* a library looks at each answer, but a program may not */
    bool may_be_larger;
};

/* The allocator is emptying its cache, which waits for the device and may take any time. */
static inline bool failure_awaits_second_try(const struct failure *failure)
{
    return failure->finality == ALLOCATOR_RETRIES && !failure->tries.is_second;
}

static inline bool failure_is_all_in_doubt(const struct failure *failure)
{
    return failure->tries.doubt.until && failure->count == failure->tries.count;
}

/* The refusals of a failure from a position on, which have turned out to be none. */
struct withdrawal {
    uint64_t failure, since, count;
    uint8_t device;
};

static inline struct withdrawal withdrawal_of_tries(const struct failure *failure)
{
    return (struct withdrawal){failure->number, failure->tries.first, failure->tries.count,
                               failure->device};
}

static inline bool withdrawal_covers(const struct withdrawal *withdrawal, uint64_t failure,
                                     uint64_t events_applied)
{
    return failure == withdrawal->failure && events_applied > withdrawal->since;
}

struct oom_books {
    VECTOR(struct failure) failures;
    struct live_snapshot snapshots[MOST_SNAPSHOTS];
    uint64_t reads[3]; /* by surveys: any, and then those of unusual failures */
    /* It stands in for those that a flood of failures leaves no time for. */
    struct kept_survey {
        struct survey survey;
        uint64_t allocated;
        uint8_t device;
    } last_survey;
    uint64_t surveyed, surveyed_need; /* the last such scene's position, and its bytes */
    uint64_t gave_up;                 /* the position of the last error that reached the job */
    struct step_sizes step_sizes;
    struct {
        uint64_t position, number;
    } latest; /* the last refusal that was counted, and its failure */
    struct withdrawal withdrawals[MOST_FAILURES];
    uint64_t withdrawal_count, withdrawn_at;
    bool has_doubts;
};

#endif
