/* Requests and frees that the vendor refused, with what was so at the time. */
#ifndef TRACKER_LEDGER_INCIDENTS_H
#define TRACKER_LEDGER_INCIDENTS_H

#include "tracker/base/table.h"
#include "tracker/ledger/accounts.h"

enum {
    MOST_FAILURES = 512
};

enum finality {
    MAY_RETRY,
    /* A framework's allocator empties its cache and retries. It says if it gives up, unless it
     * fails on the way: PyTorch asserts on NVML first, which a MIG instance does not answer. */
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

/* A call that ran out of memory, and that no retry has made good. */
struct failure {
    uint64_t number; /* never 0, and never used again */
    uint64_t size, time, last_time, count;
    uint64_t reserved, cached;
    struct pieces pieces;   /* the largest is UNKNOWN outside a framework's cache */
    uint64_t limit, others; /* or 0 */
    struct tries tries;
    uint32_t stack;
    uint32_t function, subject; /* as in EVENT_NO_ROOM */
    uint16_t activity;
    enum finality finality;
    uint8_t device;
    bool is_frameworks;    /* its allocator will say if it gives up */
    bool may_be_unchecked; /* a library looks at each answer, but a program may not */
    bool may_be_larger;
    bool has_snapshot;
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

struct freed_block {
    uint64_t address, size;
    uint32_t allocated_by, freed_by;
    uint16_t space;
    uint8_t device;
    bool is_foreign; /* imported, or of a kind that is not tracked */
};

enum bad_free_sort {
    FREED_TWICE = 0,
    INSIDE_A_BLOCK = 1,
    NEVER_SEEN = 2
};

struct bad_free {
    struct freed_block block;
    uint64_t count;
    uint32_t stack;
    enum bad_free_sort sort;
};

/* The tensors of one site that a garbage collector freed. */
struct gc_wait {
    uint64_t bytes, most; /* in the latest collection, and in any one */
    uint64_t tensors, collections;
    uint32_t stack, collection;
    uint8_t device;
};

struct account_snapshot {
    uint32_t account;
    struct holding holding;
};

enum {
    REMEMBERED_FREES = 1024
};

struct incidents {
    VECTOR(struct failure) failures;
    VECTOR(struct account_snapshot) snapshot; /* at the one failure that has it */
    uint64_t snapshot_overhead, snapshot_rounding;
    struct {
        uint64_t position, number;
    } latest; /* the last refusal that was counted, and its failure */
    struct withdrawal withdrawals[MOST_FAILURES];
    uint64_t withdrawal_count, withdrawn_at;
    bool has_doubts;
    VECTOR(struct bad_free) bad_frees;
    VECTOR(struct gc_wait) waits;
    struct table wait_numbers; /* an index plus one, by stack and device */
    uint64_t frees;
    struct freed_block last_frees[REMEMBERED_FREES];
};

static inline void incidents_note_free(struct incidents *incidents, struct freed_block block)
{
    incidents->last_frees[incidents->frees++ % REMEMBERED_FREES] = block;
    if (!incidents->has_doubts)
        return;
    vector_each (failure, &incidents->failures)
        failure->tries.doubt.was_given_back |=
            failure->tries.doubt.granted_size == block.size && failure->device == block.device;
}

/* failures.c */
void incidents_failed(struct ledger *ledger, const struct event *event);
/* For an allocation that succeeded while there are failures. */
void incidents_succeeded(struct ledger *ledger, const struct event *event);
void incidents_retried(struct ledger *ledger, const struct event *event);
void incidents_gave_up(struct ledger *ledger, const struct event *event);
bool incidents_ran_out_on(const struct ledger *ledger, uint8_t device);
/* For one who watches a replay. The number of the failure that the event counted in, or 0. */
uint64_t incidents_failure_of_last_event(const struct ledger *ledger);
size_t incidents_withdrawn_by_last_event(const struct ledger *ledger,
                                         const struct withdrawal **list);
static inline bool withdrawal_covers(const struct withdrawal *withdrawal, uint64_t failure,
                                     uint64_t events_applied)
{
    return failure == withdrawal->failure && events_applied > withdrawal->since;
}

/* incidents.c */
/* Comes before the free itself, whose `parent` is the collection's number. */
void incidents_collected(struct ledger *ledger, const struct event *event);
void incidents_bad_free(struct ledger *ledger, const struct event *event);
void incidents_free(struct incidents *incidents);

#endif
