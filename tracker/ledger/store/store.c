#include "tracker/ledger/store/store.h"

#include "tracker/base/inlining.h"
#include "tracker/ledger/store/address_index.h"

static uint16_t range_space(const struct block *block)
{
    if (block->state & BLOCK_INNER)
        return SPACE_OF_TENSORS_IN(block->parent);
    return block->state & BLOCK_MAPPING ? SPACE_POINTERS : block->space;
}

RARE static void index_range(struct ledger *ledger, uint32_t id)
{
    const struct block *block = block_at(ledger, id);

    if (block->state & BLOCK_RANGE)
        ledger->out_of_memory |=
            !ranges_put(&ledger->ranges, range_space(block), block->address, id);
}

struct block *store_add(struct ledger *ledger, const struct event *event, uint16_t state,
                        uint32_t parent)
{
    uint32_t id = ledger->free_block;
    struct block *block;

    if (!id)
        id = ledger->blocks.count ? (uint32_t)ledger->blocks.count : 1;
    if (!vector_reserve(&ledger->blocks, (size_t)id + 1) ||
        !table_put(&ledger->block_ids, event->address, store_tag(event->space, state), id)) {
        ledger->out_of_memory = true;
        return NULL;
    }
    block = block_at(ledger, id);
    if (id == ledger->free_block)
        ledger->free_block = block->link;
    else
        ledger->blocks.count = id + 1;
    *block = (struct block){.address = event->address,
                            .size = event->size,
                            .born = ledger->events,
                            .time = ledger->time,
                            .parent = parent,
                            .space = event->space,
                            .state = state,
                            .marks = event->marks};
    if (ledger->has_ranges && state & BLOCK_RANGE)
        index_range(ledger, id);
    if (ledger->launch_log.kept)
        address_index_add(ledger, id);
    return block;
}

void store_resize(struct ledger *ledger, uint32_t id, uint64_t size)
{
    if (ledger->launch_log.kept)
        address_index_remove(ledger, id);
    block_at(ledger, id)->size = size;
    if (ledger->launch_log.kept)
        address_index_add(ledger, id);
}

void store_discard(struct ledger *ledger, uint32_t id)
{
    struct block *block = block_at(ledger, id);
    const struct table_slot *slot =
        table_probe(&ledger->block_ids, block->address, store_tag(block->space, block->state));

    /* A mapped handle outlives its name when the vendor gives that to a new one. */
    if (slot->value == id)
        table_remove_slot(&ledger->block_ids, slot);
    if (ledger->has_ranges && block->state & BLOCK_RANGE)
        ranges_remove(&ledger->ranges, range_space(block), block->address, id);
    if (ledger->launch_log.kept)
        address_index_remove(ledger, id);
    block->state = 0;
    block->link = ledger->free_block;
    ledger->free_block = id;
}

static bool covers(const struct ledger *ledger, uint32_t id, uint16_t space, uint64_t address)
{
    const struct block *block = id ? block_at(ledger, id) : NULL;

    return block && block->state & BLOCK_RANGE && range_space(block) == space &&
           address - block->address < block->size;
}

uint32_t store_find_range(struct ledger *ledger, uint16_t space, uint64_t address)
{
    uint32_t *recent = &ledger->recent_ranges[hash_mix(address >> 21, space) % RECENT_RANGES];

    /* A job that never asks pays nothing for the index. */
    if (!ledger->has_ranges) {
        ledger->has_ranges = true;
        for (uint32_t id = 1; id < ledger->blocks.count; id++)
            index_range(ledger, id);
    }
    if (!covers(ledger, *recent, space, address))
        *recent = ranges_at_or_below(&ledger->ranges, space, address);
    return covers(ledger, *recent, space, address) ? *recent : 0;
}
