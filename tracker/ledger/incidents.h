/* Requests and frees that the vendor refused, with what was so at the time. */
#ifndef TRACKER_LEDGER_INCIDENTS_H
#define TRACKER_LEDGER_INCIDENTS_H

#include "tracker/ledger/accounts.h"
#include "tracker/table.h"

/* A request that ran out of memory, and that no retry has made good. */
struct failure {
    uint64_t size, time, last_time, count;
    uint64_t reserved, cached;
    struct pieces pieces;   /* the largest is UNKNOWN outside a framework's cache */
    uint64_t limit, others; /* or 0 */
    uint32_t stack;
    uint8_t device;
    bool is_frameworks; /* its allocator will say if it gives up */
    bool is_final;      /* it has said so */
    bool has_snapshot;
};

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
    uint64_t snapshot_overhead;
    VECTOR(struct bad_free) bad_frees;
    VECTOR(struct gc_wait) waits;
    struct table wait_numbers; /* an index plus one, by stack and device */
    uint64_t frees;
    struct freed_block last_frees[REMEMBERED_FREES];
};

static inline void incidents_note_free(struct incidents *incidents, struct freed_block block)
{
    incidents->last_frees[incidents->frees++ % REMEMBERED_FREES] = block;
}

void incidents_failed(struct ledger *ledger, const struct event *event);
/* For an allocation that succeeded while there are failures. */
void incidents_succeeded(struct ledger *ledger, const struct event *event);
void incidents_gave_up(struct ledger *ledger, const struct event *event);
/* Comes before the free itself, whose `parent` is the collection's number. */
void incidents_collected(struct ledger *ledger, const struct event *event);
void incidents_bad_free(struct ledger *ledger, const struct event *event);
void incidents_free(struct incidents *incidents);

#endif
