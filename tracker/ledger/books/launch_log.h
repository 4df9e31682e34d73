/* The last kernel launches, and where the addresses that they were given lay. */
#ifndef TRACKER_LEDGER_BOOKS_LAUNCH_LOG_H
#define TRACKER_LEDGER_BOOKS_LAUNCH_LOG_H

#include "tracker/base/ranges.h"
#include "tracker/events/launch.h"

struct freed_range {
    uint64_t address, size;
    uint64_t number; /* of its free */
    uint32_t allocated_by, freed_by;
    uint16_t shelf;
    uint8_t device;
    bool is_tensor, in_pool;
};

struct address_index {
    struct ranges live, freed;
    VECTOR(struct freed_range) history; /* a ring */
    VECTOR(uint16_t) spaces;            /* those that have had addresses */
    uint64_t frees;
    bool devices_share_addresses; /* so an address alone does not name a block */
};

struct pending_buffer {
    struct launch_buffer buffer;
    uint32_t thread;
};

/* A freed buffer in a launch. Those with the same kernel and the same two stacks are one. */
struct misuse {
    struct launch launch;
    struct launch_buffer buffer;
    uint64_t count;
    bool is_sure; /* else it is only known that a fault followed */
};

/* The first on its device. */
struct fault {
    uint32_t stack, description;
    uint8_t device;
};

struct launch_log {
    uint64_t kept;         /* how many launches; 0 while the log is off */
    uint32_t acting_stack; /* of the event that is being applied */
    struct launch_record record;
    struct address_index address_index;
    VECTOR(struct pending_buffer) pending;
    VECTOR(struct misuse) misuses;
    VECTOR(struct fault) faults;
};

#endif
