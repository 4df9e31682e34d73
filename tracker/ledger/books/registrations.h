/* Blocks that are registered with a device, which may write to them until the registration ends. A
 * registration has a target, such as a stream, and a target has one registration at a time. */
#ifndef TRACKER_LEDGER_BOOKS_REGISTRATIONS_H
#define TRACKER_LEDGER_BOOKS_REGISTRATIONS_H

#include <stdint.h>

#include "tracker/base/memory.h"

/* Why a block that was meant for a registration is of no more use. */
enum stray_reason {
    NOT_STRAY = 0,
    STRAY_AFTER_END = 1,
    STRAY_AFTER_REPEAT = 2,
    STRAY_HALF_WAY = 3
};

struct registration {
    uint64_t borrower, born;
    uint32_t block;
    uint16_t space;
    bool is_lent;     /* false for a block that joined */
    bool is_repeated; /* the borrower has since been offered another block */
};

/* One site's stray blocks. Those that went with their group were never freed, and stay in here. */
struct strays {
    uint64_t bytes, blocks, live_bytes, live_blocks;
    uint32_t stack;
    uint8_t device;
    enum stray_reason reason;
};

/* Frees from one site of blocks that were still lent, and the first such block. */
struct early_free {
    uint64_t address, size, count;
    uint32_t allocated_by, freed_by;
    uint8_t device;
};

struct registrations {
    VECTOR(struct registration) open;
    VECTOR(struct strays) strays;
    VECTOR(struct early_free) early_frees;
};

#endif
