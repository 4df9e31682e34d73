#include "tracker/ledger/cache/free_pieces.h"

#include "tracker/base/sort.h"
#include "tracker/ledger/cache/which_cache.h"

struct extent {
    uint64_t start, end;
    uint32_t segment; /* 0 for a tensor */
    bool joins;       /* mappings that adjoin are one piece; separate blocks never are */
};

struct gap {
    uint64_t start, end;
    uint32_t segment; /* the first that it lies in */
    bool has_whole_segment;
};

struct search {
    const struct ledger *ledger;
    const struct cache_books *books;
    uint64_t request;
    struct pieces found;
};

static int by_start(const void *first, const void *second)
{
    const struct extent *a = first, *b = second;

    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->segment, a->segment);
}

static bool is_of_cache(const struct ledger *ledger, const struct block *block, uint8_t device,
                        uint32_t cache)
{
    if (block->state & BLOCK_MAPPING)
        block = block->link ? block_at(ledger, block->link) : NULL;
    else if (!(block->state & (BLOCK_RANGE | BLOCK_INNER)))
        return false;
    return block && cache_of(ledger, block) == cache && block->device == device;
}

static const struct cache_place *place_of(const struct search *search, uint32_t segment)
{
    const struct cache_place *place =
        segment < search->books->places.count ? &search->books->places.items[segment] : NULL;

    return place && place->segment == block_at(search->ledger, segment)->born + 1 ? place : NULL;
}

/* Before it gives up, the allocator waits for pending frees and returns every idle segment that it
 * may. During a capture it does neither. The reason is inferred from the stream and capture in
 * which the segment was made, so a pending free in a pool that an earlier capture filled reads as a
 * graph's. */
static enum stranding reason_for(const struct cache_place *request, const struct cache_place *piece,
                                 bool has_whole_segment)
{
    bool is_same_stream = request->stream == piece->stream;

    if (!(request->bits & piece->bits & PLACE_KNOWN))
        return STRANDED_UNKNOWN;
    if (!(request->bits & PLACE_CAPTURED)) {
        if (piece->bits & PLACE_CAPTURED)
            return STRANDED_IN_GRAPH;
        return has_whole_segment || is_same_stream ? STRANDED_BY_POOL : STRANDED_BY_STREAM;
    }
    if (!(piece->bits & PLACE_CAPTURED))
        return STRANDED_BY_CAPTURE;
    if (!request->capture || !piece->capture)
        return STRANDED_UNKNOWN;
    if (request->capture != piece->capture)
        return STRANDED_IN_GRAPH;
    return is_same_stream ? STRANDED_PENDING : STRANDED_BY_STREAM;
}

static void weigh(struct search *search, const struct gap *gap)
{
    const struct ledger *ledger = search->ledger;
    const struct cache_place *request = &search->books->request, *place;
    uint64_t size = gap->end > gap->start ? gap->end - gap->start : 0;
    struct pieces *found = &search->found;

    if (size > found->largest)
        found->largest = size;
    if (size < search->request || size <= found->stranded ||
        !(place = place_of(search, gap->segment)) || (place->bits ^ request->bits) & PLACE_SMALL)
        return;
    found->stranded = size;
    found->stranded_stack =
        ledger->accounts.items[block_at(ledger, gap->segment)->account].key.stack;
    found->reason = reason_for(request, place, gap->has_whole_segment);
}

static void sweep(struct search *search, const struct extent *extents, size_t count)
{
    struct gap gap = {0};
    struct extent last = {0}; /* of the segments */
    uint64_t first_whole_end = UNKNOWN;

    for (const struct extent *next = extents; next < extents + count; next++) {
        bool continues = next->segment && next->joins && last.joins && next->start == last.end;

        if (!continues) {
            gap.end = !next->segment && next->start < last.end ? next->start : last.end;
            gap.has_whole_segment = first_whole_end <= gap.end;
            weigh(search, &gap);
            gap = (struct gap){.start = next->segment ? next->start : next->end,
                               .segment = last.segment};
            first_whole_end = UNKNOWN;
        }
        if (!next->segment)
            continue;
        last = *next;
        search->found.is_expandable |= next->joins && place_of(search, next->segment);
        if (next->start <= gap.start)
            gap.segment = next->segment;
        if (next->start >= gap.start && first_whole_end == UNKNOWN)
            first_whole_end = next->end;
    }
    gap.end = last.end;
    gap.has_whole_segment = first_whole_end <= gap.end;
    weigh(search, &gap);
}

struct pieces cache_find_pieces(const struct ledger *ledger, uint8_t device, uint32_t cache,
                                uint64_t request)
{
    struct search search = {ledger, &ledger->devices[device]->cache, request, {0}};
    VECTOR(struct extent) extents = {0};
    bool complete = true;

    for (uint32_t id = 1; id < ledger->blocks.count; id++) {
        const struct block *block = block_at(ledger, id);
        bool is_mapping = block->state & BLOCK_MAPPING;
        struct extent extent = {block->address, block->address + block->size,
                                is_mapping ? block->link : id, is_mapping};

        if (block->state & BLOCK_INNER)
            extent.segment = 0;
        if (is_of_cache(ledger, block, device, cache))
            complete &= vector_push(&extents, extent);
    }
    vector_sort(&extents, by_start);
    if (complete && extents.count)
        sweep(&search, extents.items, extents.count);
    vector_free(&extents);
    return complete ? search.found : (struct pieces){.largest = UNKNOWN};
}
