/* Blocks that are registered with a device, which may write to them until the registration ends. A
 * registration has a target, such as a stream, and a target has one registration at a time. */
#ifndef TRACKER_LEDGER_BOOKS_REGISTRATIONS_H
#define TRACKER_LEDGER_BOOKS_REGISTRATIONS_H

#include <stdint.h>

#include "tracker/base/memory.h"

/* Why a block that was meant for a registration is of no more use. */
enum leftover_reason {
    NOT_LEFTOVER = 0,
    LEFTOVER_AFTER_END = 1,
    LEFTOVER_AFTER_REPEAT = 2,
    LEFTOVER_HALF_WAY = 3
};

struct registration {
    uint64_t target, born;
    uint32_t block;
    uint16_t space;
    bool is_registered; /* false for a block that joined */
    bool is_repeated;   /* the target has since been offered another block */
};

/* One site's leftover blocks. Those that went with their group were never freed, and stay in here.
 */
struct leftovers {
    uint64_t bytes, blocks, live_bytes, live_blocks;
    uint32_t stack;
    uint8_t device;
    enum leftover_reason reason;
};

/* Frees from one site of blocks that were still registered, and the first such block. */
struct early_free {
    uint64_t address, size, count;
    uint32_t allocated_by, freed_by;
    uint8_t device;
};

struct registrations {
    VECTOR(struct registration) open;
    VECTOR(struct leftovers) leftovers;
    VECTOR(struct early_free) early_frees;
};

#endif
