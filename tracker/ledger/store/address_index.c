#include "tracker/ledger/store/address_index.h"

enum {
    MOST_FREED = 1 << 14
};

enum level {
    OF_VENDOR,
    OF_ALLOCATOR
};

static enum level level_of(const struct block *block)
{
    return block->state & BLOCK_INNER ? OF_ALLOCATOR : OF_VENDOR;
}

/* A tensor and a mapping are named in one space and lie in another. */
static uint16_t space_of(const struct block *block)
{
    if (block->state & BLOCK_INNER)
        return (uint16_t)block->parent;
    return block->state & BLOCK_MAPPING ? SPACE_POINTERS : block->space;
}

/* Both indexes have a shelf for each level of each space. On one, ranges do not overlap. */
static uint16_t shelf_at(uint16_t space, enum level level)
{
    return (uint16_t)(space * 2 + level);
}

static uint16_t shelf_of(const struct block *block)
{
    return shelf_at(space_of(block), level_of(block));
}

static bool has_addresses(const struct block *block)
{
    return block->size && block->state & (BLOCK_RANGE | BLOCK_INNER);
}

static const struct block *live_at(const struct ledger *ledger, uint16_t shelf, uint64_t address)
{
    uint32_t id = ranges_at_or_below(&ledger->launch_log.address_index.live, shelf, address);
    const struct block *block = id ? block_at(ledger, id) : NULL;

    return block && address - block->address < block->size ? block : NULL;
}

static const struct freed_range *freed_at(const struct address_index *known, uint16_t shelf,
                                          uint64_t address)
{
    uint32_t number = ranges_at_or_below(&known->freed, shelf, address);
    const struct freed_range *range = number ? &known->history.items[number - 1] : NULL;

    return range && address - range->address < range->size ? range : NULL;
}

static void forget_overlaps(struct address_index *known, uint16_t shelf, const struct block *block)
{
    uint32_t number;

    while ((number = ranges_at_or_below(&known->freed, shelf, block->address + block->size - 1))) {
        const struct freed_range *range = &known->history.items[number - 1];

        if (range->address < block->address && block->address - range->address >= range->size)
            return;
        ranges_remove(&known->freed, shelf, range->address, number);
    }
}

void address_index_add(struct ledger *ledger, uint32_t id)
{
    struct address_index *known = &ledger->launch_log.address_index;
    const struct block *block = block_at(ledger, id);
    uint16_t own = space_of(block);
    bool is_new_space = true;

    /* Pinned memory may take the addresses that device memory had. */
    if (block->size && level_of(block) == OF_VENDOR) {
        forget_overlaps(known, shelf_at(own, OF_VENDOR), block);
        forget_overlaps(known, shelf_at(own, OF_ALLOCATOR), block);
    }
    if (!has_addresses(block))
        return;
    vector_each (space, &known->spaces) {
        if (*space == own)
            is_new_space = false;
        else if (live_at(ledger, shelf_at(*space, level_of(block)), block->address))
            known->devices_share_addresses = true;
    }
    ledger->out_of_memory |= (is_new_space && !vector_push(&known->spaces, own)) ||
                             !ranges_put(&known->live, shelf_of(block), block->address, id);
}

static struct freed_range describe(const struct ledger *ledger, const struct block *block)
{
    const struct block *memory =
        block->state & BLOCK_MAPPING && block->link ? block_at(ledger, block->link) : block;

    return (struct freed_range){
        .address = block->address,
        .size = block->size,
        .allocated_by = memory->account ? ledger->accounts.items[memory->account].key.stack : 0,
        .device = memory->device,
        .shelf = shelf_of(block),
        .is_tensor = block_is_tensor(block),
        .in_pool = block->state & BLOCK_IN_POOL,
    };
}

void address_index_remove(struct ledger *ledger, uint32_t id)
{
    struct address_index *known = &ledger->launch_log.address_index;
    const struct block *block = block_at(ledger, id);
    uint32_t slot = known->frees % MOST_FREED;
    struct freed_range *range;

    if (!has_addresses(block))
        return;
    ranges_remove(&known->live, shelf_of(block), block->address, id);
    if (!vector_reserve(&known->history, (size_t)slot + 1))
        return;
    range = &known->history.items[slot];
    if (known->frees++ >= MOST_FREED)
        ranges_remove(&known->freed, range->shelf, range->address, slot + 1);
    forget_overlaps(known, shelf_of(block), block);
    *range = describe(ledger, block);
    range->freed_by = ledger->launch_log.acting_stack;
    range->number = known->frees;
    ledger->out_of_memory |= !ranges_put(&known->freed, range->shelf, range->address, slot + 1);
}

static void fill(struct launch_buffer *buffer, struct freed_range range, enum buffer_state state)
{
    buffer->offset = buffer->address - range.address;
    buffer->size = range.size;
    buffer->allocated_by = range.allocated_by;
    buffer->freed_by = range.freed_by;
    buffer->device = range.device;
    buffer->is_tensor = range.is_tensor;
    buffer->state = state;
}

static enum buffer_state find_in(const struct ledger *ledger, uint16_t space, uint64_t address,
                                 bool vendor_knows, struct freed_range *found)
{
    const struct address_index *known = &ledger->launch_log.address_index;
    const struct block *live = live_at(ledger, shelf_at(space, OF_ALLOCATOR), address);
    const struct freed_range *tensor, *block;

    if (!live) {
        live = live_at(ledger, shelf_at(space, OF_VENDOR), address);
        tensor = freed_at(known, shelf_at(space, OF_ALLOCATOR), address);
        block = live ? NULL : freed_at(known, shelf_at(space, OF_VENDOR), address);
        /* Memory that we do not track, such as another process's, has taken the address. A pool
         * keeps the memory of its freed blocks, so there the vendor's word means nothing. */
        if (!live && vendor_knows && !(block && block->in_pool))
            return BUFFER_UNKNOWN;
        if (tensor || block) {
            *found = *(tensor ? tensor : block);
            return BUFFER_FREED;
        }
    }
    if (live)
        *found = describe(ledger, live);
    return live ? BUFFER_LIVE : BUFFER_UNKNOWN;
}

/* A buffer does not say which space it is in. Where it is live in one, that is taken to be meant;
 * where in none, its latest free; and where in several, nothing can be said. */
void address_index_resolve(const struct ledger *ledger, struct launch_buffer *buffer,
                           bool vendor_knows)
{
    enum buffer_state best_state = BUFFER_UNKNOWN;
    struct freed_range best = {0}, found = {0};

    vector_each (space, &ledger->launch_log.address_index.spaces) {
        enum buffer_state state = find_in(ledger, *space, buffer->address, vendor_knows, &found);

        if (state == BUFFER_LIVE && best_state == BUFFER_LIVE)
            return;
        if (state == BUFFER_LIVE ||
            (state == BUFFER_FREED && best_state != BUFFER_LIVE && found.number > best.number)) {
            best = found;
            best_state = state;
        }
    }
    if (best_state != BUFFER_UNKNOWN)
        fill(buffer, best, best_state);
}

void address_index_free(struct address_index *known)
{
    vector_free(&known->live.nodes);
    vector_free(&known->freed.nodes);
    vector_free(&known->history);
    vector_free(&known->spaces);
}
