/* The latest frees, those that the vendor refused, and those that a garbage collector made. */
#ifndef TRACKER_LEDGER_BOOKS_FREES_H
#define TRACKER_LEDGER_BOOKS_FREES_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"

struct freed_block {
    uint64_t address, size;
    uint32_t allocated_by, freed_by;
    uint16_t space;
    uint8_t device;
    bool is_foreign; /* imported, or of a kind that is not tracked */
};

enum {
    REMEMBERED_FREES = 1024
};

struct recent_frees {
    uint64_t count;                              /* in the whole job */
    struct freed_block blocks[REMEMBERED_FREES]; /* a ring */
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
    uint64_t made_before;             /* how many the site had made by the first */
    uint64_t together, most_together; /* tensors, likewise, outside any backward pass */
    uint32_t stack, collection;
    uint8_t device;
};

struct gc_waits {
    VECTOR(struct gc_wait) sites;
    struct table numbers; /* an index plus one, by stack and device */
};

#endif
