/* The accounts that share out a device's totals.
 *
 * The shares at a peak are lazy: a peak only advances the device's `clock`, and an account notes
 * what it held then when it next changes. */
#ifndef TRACKER_LEDGER_BOOKS_ACCOUNTS_H
#define TRACKER_LEDGER_BOOKS_ACCOUNTS_H

#include "tracker/ledger/books/growth.h"
#include "tracker/ledger/books/totals.h"

struct holding {
    uint64_t bytes[MEASURES];
    uint64_t blocks;
};

enum account_class {
    ACCOUNT_BLOCKS = 0,
    ACCOUNT_POOL_CACHE = 1,
    ACCOUNT_TENSORS = 2,       /* each a block of the vendor's */
    ACCOUNT_INNER_TENSORS = 3, /* inside other blocks, so they reserve nothing */
};

/* Blocks that the report never tells apart share an account. */
struct account_key {
    uint32_t stack;
    union {
        uint32_t scope;
        uint32_t pinned_for; /* of DEVICE_PINNED, as in its event */
    };
    uint8_t device, kind;
    uint8_t class;   /* enum account_class */
    uint16_t holder; /* for tensors inside blocks: the number of those blocks' owner, or 0 */
};

struct account {
    struct account_key key;
    uint32_t owner; /* in the ledger's list */
    uint64_t clock; /* the device's, when `at` was last brought up to date */
    uint64_t allocations, turnover;
    uint64_t vendor_time;
    /* A refill takes memory from the device in the place of a block that was freed. In a pool, that
     * is a block which makes it grow again after a trim. */
    uint64_t frees, refills;
    uint32_t trim;  /* its pool's, when it last made that grow */
    uint8_t caller; /* enum caller_kind */
    bool calls_vendor, uses_pool;
    struct growth_marks marks;
    struct holding now, at[MOMENTS];
};

/* The owner of a pool's cache; any other is a name in the catalog. */
#define OWNER_POOL_CACHE UINT32_MAX

struct owner {
    uint32_t name;
    uint8_t device;
    uint64_t reserved, peak; /* the peak is taken lazily, as a device's is */
};

#endif
