#include "tracker/ledger/blocks/allocators.h"

#include "tracker/base/inlining.h"
#include "tracker/ledger/blocks/blocks.h"
#include "tracker/ledger/blocks/segments.h"
#include "tracker/ledger/blocks/tensors.h"
#include "tracker/ledger/store/store.h"

static void check_total(struct ledger *ledger, const struct event *event)
{
    struct device *device = ledger->devices[event->device];

    if (device && event->flags & FLAG_TOTAL && device->framework_bytes != event->total)
        device->tensors_disagree = true;
}

static bool fits(const struct block *range, const struct event *event)
{
    return range->state & BLOCK_MAPPING ||
           event->size <= range->size - (event->address - range->address);
}

/* Mappings lie among the process's
 * pointers, where a device with a space of its own takes only its own vendor's memory. */
static uint32_t find_vendors_range(struct ledger *ledger, const struct event *event,
                                   uint16_t *space)
{
    const struct device *named = ledger->devices[event->device];
    uint32_t range, memory;

    *space = event->flags & FLAG_TOTAL ? SPACE_POINTERS : (uint16_t)event->block_space;
    range = store_find_range(ledger, *space, event->address);
    if (*space == SPACE_POINTERS || range)
        return range;
    range = store_find_range(ledger, *space = SPACE_POINTERS, event->address);
    memory = memory_behind(ledger, range);
    if (named && memory &&
        ledger->devices[block_at(ledger, memory)->device]->backend != named->backend)
        return 0;
    return range;
}

/* Nobody says where a block of an unknown allocator lies. */
RARE static void place_unknown(struct ledger *ledger, const struct event *event)
{
    uint16_t space = event->space;
    uint32_t range = store_find_range(ledger, space, event->address);
    const struct block *memory;

    /* An address that is announced again with a larger size is a new block. */
    if (range && block_at(ledger, range)->address == event->address &&
        !fits(block_at(ledger, range), event))
        range = 0;
    else if (!range)
        range = find_vendors_range(ledger, event, &space);
    if (!range) {
        blocks_alloc(ledger, event);
        return;
    }
    /* Imported memory is not ours, and a part of a tensor is counted already. */
    memory = memory_behind(ledger, range) ? block_at(ledger, memory_behind(ledger, range)) : NULL;
    if (!memory || memory->state & (BLOCK_FRAMEWORK | BLOCK_OF_POOL | BLOCK_TENSOR) ||
        store_find_range(ledger, SPACE_OF_TENSORS_IN(space), event->address))
        return;
    if (fits(block_at(ledger, range), event))
        tensors_add(ledger, event, range, space);
    else
        ledger->devices[memory->device]->tensors_disagree = true;
}

/* Its block may be from before tracking began. */
static void place_in_pool(struct ledger *ledger, const struct event *event)
{
    uint16_t space;
    uint32_t range = find_vendors_range(ledger, event, &space);

    if (memory_behind(ledger, range) && fits(block_at(ledger, range), event))
        tensors_add(ledger, event, range, space);
    else if (ledger->devices[event->device])
        ledger->devices[event->device]->tensors_disagree = true;
}

HOT void allocators_alloc(struct ledger *ledger, const struct event *event)
{
    uint32_t older = store_find(ledger, event->space, event->address, BLOCK_INNER);

    /* A hook misses no free, unless a release has a way round it. */
    if (older && event->flags & FLAG_OF_POOL)
        ledger->devices[block_at(ledger, older)->device]->tensors_disagree = true;
    if (older)
        tensors_end(ledger, older);
    if (event->flags & FLAG_FRAMEWORK)
        tensors_add(ledger, event, store_find_range(ledger, SPACE_POINTERS, event->address),
                    SPACE_POINTERS);
    else if (event->flags & FLAG_OF_POOL)
        place_in_pool(ledger, event);
    else
        place_unknown(ledger, event);
    check_total(ledger, event);
}

HOT void allocators_free(struct ledger *ledger, const struct event *event)
{
    uint32_t id = store_find(ledger, event->space, event->address, BLOCK_INNER);

    if (id)
        tensors_end(ledger, id);
    else if (!(event->flags & (FLAG_FRAMEWORK | FLAG_OF_POOL)))
        blocks_free(ledger, event);
    check_total(ledger, event);
}
