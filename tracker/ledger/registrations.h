/* Blocks that are lent to a device, which may write to them until the registration ends. A
 * registration has a borrower, such as a stream, and a borrower has one registration at a time.
 *
 * EVENT_REGISTRATION has size (its step), space, address, handle (the borrower, or 0), stack and
 * lag. */
#ifndef TRACKER_LEDGER_REGISTRATIONS_H
#define TRACKER_LEDGER_REGISTRATIONS_H

#include "tracker/base/memory.h"
#include "tracker/events/event.h"

enum registration_step {
    REGISTRATION_PREPARED = 0, /* the block was made in order to be lent */
    REGISTRATION_REFUSED = 1,
    REGISTRATION_GRANTED = 2,
    REGISTRATION_JOINED =
        3, /* the block is of use only during the borrower's registration, but is not itself lent */
    REGISTRATION_ENDED = 4 /* it has no address */
};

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

struct ledger;

void registrations_apply(struct ledger *ledger, const struct event *event);
/* These are for blocks with BLOCK_IN_REGISTRATION. A block that was not freed went with its group.
 */
void registrations_note_free(struct ledger *ledger, uint32_t id, uint32_t stack);
void registrations_drop_block(struct ledger *ledger, uint32_t id, bool was_freed);
void registrations_free(struct registrations *registrations);

#endif
