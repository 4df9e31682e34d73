/* The books: a pure function of the event stream, with no clock and no I/O. Its memory follows
 * the live blocks and the distinct accounts, never the length of the run. Any sequence of events
 * is safe to apply. It starts as all zeros. */
#ifndef TRACKER_LEDGER_LEDGER_H
#define TRACKER_LEDGER_LEDGER_H

#include "tracker/base/inlining.h"
#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/events/catalog.h"
#include "tracker/events/event.h"
#include "tracker/ledger/accounts.h"
#include "tracker/ledger/flight.h"
#include "tracker/ledger/incidents.h"
#include "tracker/ledger/phases.h"
#include "tracker/ledger/ranges.h"
#include "tracker/ledger/registrations.h"
#include "tracker/ledger/steps.h"

struct block {
    uint64_t address, size;
    uint64_t born; /* position of its event in the stream */
    uint64_t time;
    uint32_t account;
    uint32_t parent;
    uint32_t references, mappings;
    uint32_t tensors; /* that lie in it */
    uint32_t link; /* a mapping's or hold's handle, a tensor's segment, or the next unused block */
    uint16_t space;
    uint16_t state; /* enum block_state */
    uint8_t device;
    uint8_t marks; /* its event's */
    uint8_t stray; /* enum stray_reason */
};

enum block_state {
    BLOCK_LIVE = 1 << 0,
    BLOCK_MAPPING = 1 << 1,
    BLOCK_IN_POOL = 1 << 2,
    BLOCK_NEVER_MAPPED = 1 << 3,
    BLOCK_FREE_COUNTED = 1 << 4,     /* a mapped handle can be retained and released again */
    BLOCK_RANGE = 1 << 5,            /* its address is the start of `size` bytes, not just a name */
    BLOCK_SEGMENT = 1 << 6,          /* reserved for tensors, and not itself allocated */
    BLOCK_INNER = 1 << 7,            /* a tensor in a segment */
    BLOCK_TENSOR = 1 << 8,           /* a tensor that is a vendor's block */
    BLOCK_FRAMEWORK = 1 << 9,        /* a caching allocator's segment or tensor */
    BLOCK_PAUSED = 1 << 10,          /* a tensor whose memory has been unmapped */
    BLOCK_IN_REGISTRATION = 1 << 11, /* it has had a part in a registration */
    BLOCK_HOLD = 1 << 12,     /* no memory, but a name that counts as a mapping of its link */
    BLOCK_IN_PAGES = 1 << 13, /* its device's pages count it */
};

struct pool {
    uint64_t held; /* the vendor's last figure */
    uint64_t live;
    uint32_t cache; /* the account for what it holds beyond its blocks */
    uint32_t next_free;
    uint32_t trim;     /* the number of its last trim */
    uint32_t taker;    /* the account of its last block, if its size has stood since */
    bool awaits_taker; /* it has grown ahead of its next block */
    bool ended;
};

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
    VECTOR(struct account) accounts;
    struct table account_ids;
    uint32_t recent_accounts[RECENT_ACCOUNTS]; /* by stack */
    VECTOR(struct owner) owners;
    struct table owner_numbers; /* an index plus one */

    VECTOR(struct block) blocks; /* index 0 is "none" */
    uint32_t free_block;
    struct table block_ids; /* by address and space */
    VECTOR(struct block)
    displaced; /* blocks whose address was reused before their free was published */

    bool has_ranges;
    struct ranges ranges;
    uint32_t recent_ranges[RECENT_RANGES];

    VECTOR(struct pool) pools;
    uint32_t free_pool;
    uint32_t trims, last_pool_end; /* trims are numbered across pools, and an end counts as one */
    struct table pool_ids;

    struct flight flight;
    struct registrations registrations;

    struct incidents incidents;
    struct growth growth;
    struct step_times step_times;
    struct phases phases;
    struct lifetimes lifetimes;
};

void ledger_apply(struct ledger *ledger, const struct event *event);
void ledger_free(struct ledger *ledger);

#endif
