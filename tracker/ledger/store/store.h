/* Where the live blocks are kept, and how they are found. */
#ifndef TRACKER_LEDGER_STORE_STORE_H
#define TRACKER_LEDGER_STORE_STORE_H

#include "tracker/ledger/books/books.h"

/* A block, a mapping and a tensor may share an address. `state` says which is meant. */
static inline uint32_t store_tag(uint16_t space, unsigned state)
{
    return space | (state & (BLOCK_MAPPING | BLOCK_INNER)) << 16;
}

static inline uint32_t store_find(const struct ledger *ledger, uint16_t space, uint64_t address,
                                  unsigned state)
{
    return table_get(&ledger->block_ids, address, store_tag(space, state));
}

/* For an event that will be applied STORE_LOOKAHEAD events from now. */
enum {
    STORE_LOOKAHEAD = 4
};
static inline void store_prefetch(const struct ledger *ledger, const struct event *event)
{
    const struct table *ids = &ledger->block_ids;
    bool is_tensor = event->type == EVENT_TENSOR || event->type == EVENT_TENSOR_FREE;
    uint32_t tag = store_tag(event->space, is_tensor ? BLOCK_INNER : 0);

    if (ids->slots)
        __builtin_prefetch(&ids->slots[table_home(ids, event->address, tag)]);
}

/* A block at the event's address, born now; NULL when there is no memory. The caller fills in the
 * rest. */
struct block *store_add(struct ledger *ledger, const struct event *event, uint16_t state,
                        uint32_t parent);
void store_resize(struct ledger *ledger, uint32_t id, uint64_t size);
void store_discard(struct ledger *ledger, uint32_t id);

/* For ranges: the tensors of unknown allocators, whose `parent` is the space that they lie in. */
#define SPACE_OF_TENSORS_IN(space) ((uint16_t)((space) | 0x8000))

/* The block or the mapping that an address lies in, or 0. */
uint32_t store_find_range(struct ledger *ledger, uint16_t space, uint64_t address);

#endif
