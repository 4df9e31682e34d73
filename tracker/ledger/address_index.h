/* Tells which block or tensor an address lies in, or last lay in. It is fed only while the flight
 * recorder is on. */
#ifndef TRACKER_LEDGER_ADDRESS_INDEX_H
#define TRACKER_LEDGER_ADDRESS_INDEX_H

#include "tracker/events/launch.h"
#include "tracker/ledger/ranges.h"

struct ledger;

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

/* Both take a block's id, while the block is in the store. */
void address_index_add(struct ledger *ledger, uint32_t id);
void address_index_remove(struct ledger *ledger, uint32_t id);
/* Fills in what is known of `buffer->address`. With `vendor_knows`, the vendor has just said that
 * there is memory at it. */
void address_index_resolve(const struct ledger *ledger, struct launch_buffer *buffer,
                           bool vendor_knows);
void address_index_free(struct address_index *address_index);

#endif
