/* A live block, mapping or tensor, and a vendor's pool of blocks. */
#ifndef TRACKER_LEDGER_BOOKS_BLOCKS_H
#define TRACKER_LEDGER_BOOKS_BLOCKS_H

#include <stdbool.h>
#include <stdint.h>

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
    uint8_t marks;      /* its event's */
    uint8_t leftover;   /* enum leftover_reason */
    uint8_t shown_role; /* by the job's objects, plus one */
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
    BLOCK_OF_POOL = 1 << 14,  /* another hooked pool's; such a tensor ends with its memory */
};

static inline bool block_is_tensor(const struct block *block)
{
    return block->state & (BLOCK_INNER | BLOCK_TENSOR);
}

static inline bool block_is_live_tensor(const struct block *block)
{
    return block_is_tensor(block) && !(block->state & BLOCK_PAUSED);
}

struct pool {
    uint64_t held; /* the vendor's last figure */
    uint64_t live;
    uint64_t takes; /* of blocks, ever */
    uint32_t cache; /* the account for what it holds beyond its blocks */
    uint32_t next_free;
    uint32_t trim;     /* the number of its last trim */
    uint32_t taker;    /* the account of its last block, if its size has stood since */
    bool awaits_taker; /* it has grown ahead of its next block */
    bool ended;
};

#endif
