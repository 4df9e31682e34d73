/* All that the ledger knows. It starts as all zeros. This folder has only the data; the folders
 * beside it keep it up to date. */
#ifndef TRACKER_LEDGER_BOOKS_BOOKS_H
#define TRACKER_LEDGER_BOOKS_BOOKS_H

#include "tracker/events/catalog.h"
#include "tracker/ledger/books/blocks.h"
#include "tracker/ledger/books/device.h"
#include "tracker/ledger/books/frees.h"
#include "tracker/ledger/books/graphs.h"
#include "tracker/ledger/books/launch_log.h"
#include "tracker/ledger/books/measurements.h"
#include "tracker/ledger/books/oom.h"
#include "tracker/ledger/books/registrations.h"
#include "tracker/ledger/books/steps.h"

struct note {
    uint32_t text;
    bool inexact;
};

enum {
    RECENT_RANGES = 4096,
    RECENT_ACCOUNTS = 1024
};

struct ledger {
    const struct catalog *catalog; /* for the owners of stacks; may be NULL */
    uint64_t events, lost, steps;
    enum step_source step_source;
    uint64_t time; /* of the latest event */
    bool out_of_memory;
    bool detail_lost; /* the totals are still right */
    VECTOR(struct note) notes;

    struct device *devices[MAX_DEVICES];
    struct measurement *measurements;
    VECTOR(struct account) accounts;
    struct table account_ids;
    uint32_t recent_accounts[RECENT_ACCOUNTS]; /* by stack */
    VECTOR(struct owner) owners;
    struct table owner_numbers; /* an index plus one */

    VECTOR(struct block) blocks; /* index 0 is "none" */
    uint32_t free_block;
    struct table block_ids; /* by address and space */
    /* Blocks whose address was reused before their free was published. */
    VECTOR(struct block) displaced;

    bool has_ranges;
    struct ranges ranges;
    uint32_t recent_ranges[RECENT_RANGES];

    VECTOR(struct pool) pools;
    uint32_t free_pool;
    uint32_t trims, last_pool_end; /* trims are numbered across pools, and an end counts as one */
    struct table pool_ids;

    struct launch_log launch_log;
    struct registrations registrations;

    struct oom_books oom;
    struct recent_frees recent_frees;
    VECTOR(struct bad_free) bad_frees;
    struct gc_waits gc_waits;
    struct search_books searches;
    struct growth growth;
    struct graph_books graphs[MAX_DEVICES];
    struct step_times step_times;
    struct phases phases;
    struct lifetimes lifetimes;
};

/* It moves when a block is added. */
static inline struct block *block_at(const struct ledger *ledger, uint32_t id)
{
    return &ledger->blocks.items[id];
}

static inline const struct habits *habits_of(const struct ledger *ledger, uint32_t account)
{
    static const struct habits none;

    return account < ledger->lifetimes.habits.count ? &ledger->lifetimes.habits.items[account]
                                                    : &none;
}

/* The position since which a live tensor has been allocated; UINT64_MAX while it is paused. */
static inline uint64_t pauses_awake_since(const struct ledger *ledger, const struct block *tensor)
{
    const struct sleeps_books *books = &ledger->devices[tensor->device]->sleeps;
    size_t id = (size_t)(tensor - ledger->blocks.items);
    uint64_t woken = id < books->woken.count ? books->woken.items[id] : 0;

    if (tensor->state & BLOCK_PAUSED)
        return UINT64_MAX;
    /* What an earlier block of this id left there is before this one's birth. */
    return woken > tensor->born ? woken : tensor->born;
}

#endif
