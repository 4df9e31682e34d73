#include "tracker/ledger/cache/cache.h"

#include "tracker/ledger/cache/cache_pools.h"
#include "tracker/ledger/cache/idle_segments.h"
#include "tracker/ledger/store/store.h"
#include "tracker/ledger/totals/devices.h"

/* A search reads every block, so all of them together get this many, and more for each event. */
enum {
    FREE_SEARCHES = 1 << 26,
    SEARCHES_AN_EVENT = 16
};

void cache_books_free(struct cache_books *books)
{
    vector_free(&books->places);
    vector_free(&books->pools.all);
    vector_free(&books->pools.numbers);
    vector_free(&books->at_largest.rows);
}

static void place_segment(struct ledger *ledger, struct cache_books *books, uint32_t segment,
                          struct cache_place place)
{
    if (!vector_reserve(&books->places, (size_t)segment + 1)) {
        ledger->out_of_memory = true;
        return;
    }
    if (books->places.count <= segment)
        books->places.count = (size_t)segment + 1;
    place.segment = block_at(ledger, segment)->born + 1;
    if (books->places.items[segment].segment == place.segment)
        return;
    books->places.items[segment] = place;
    cache_pools_add_segment(ledger, &books->pools, segment, &place);
}

/* False if there was no time to look. */
static bool search(struct ledger *ledger, uint8_t device)
{
    struct cache_books *books = &ledger->devices[device]->cache;

    /* Only a free makes a segment idle, so loading a model needs no search. */
    if (!books->at_largest.rows.count && books->frees_at_largest == ledger->growth.frees)
        return true;
    if (books->searched > FREE_SEARCHES + SEARCHES_AN_EVENT * ledger->events)
        return false;
    books->searched += ledger->blocks.count;
    books->frees_at_largest = ledger->growth.frees;
    ledger->out_of_memory |= !cache_find_idle_at_largest(ledger, device);
    return true;
}

static void note_growth(struct ledger *ledger, uint8_t device, uint32_t id, bool is_small)
{
    struct cache_books *books = &ledger->devices[device]->cache;
    const struct block *segment = block_at(ledger, id);
    uint64_t held = ledger->owners.items[ledger->accounts.items[segment->account].owner].reserved;

    if (held <= books->largest)
        return;
    books->largest = held;
    books->was_skipped = !search(ledger, device);
    cache_pools_note_largest(&books->pools, id, is_small ? 0 : segment->size);
}

void cache_place(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);
    struct cache_place place = {
        .stream = event->stream, .bits = event->place_bits, .capture = event->capture};
    uint32_t segment = 0;

    if (!device)
        return;
    if (!event->address) {
        device->cache.request = place;
        return;
    }
    for (uint32_t id = store_find_range(ledger, SPACE_POINTERS, event->address); id;) {
        const struct block *range = block_at(ledger, id);
        uint64_t end = range->address + range->size;

        if ((segment = range->state & BLOCK_MAPPING ? range->link : id))
            place_segment(ledger, &device->cache, segment, place);
        if (end <= range->address || end - event->address >= event->size)
            break;
        id = store_find(ledger, range->space, end, BLOCK_MAPPING);
    }
    if (!segment)
        return;
    note_growth(ledger, event->device, segment, place.bits & PLACE_SMALL);
    cache_pools_place_tensor(ledger, &device->cache.pools, event->address, segment);
}
