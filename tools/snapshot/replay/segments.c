#include "tools/snapshot/replay/segments.h"

#include "tracker/base/memory.h"
#include "tracker/base/sort.h"

struct range {
    uint32_t first, end; /* pieces */
};

static void cut_at(struct device_replay *device, uint64_t address)
{
    if (table_get(&device->tensors, address, 0))
        return;
    allowance_put(device->allowance, &device->tensors, address, 1);
    (void)array_push(device->allowance, &device->pieces, (struct piece){.start = address});
}

static int by_start(const void *first, const void *second)
{
    const struct piece *a = first, *b = second;

    return ORDER(a->start, b->start);
}

/* The table of tensors is not in use yet, and keeps out repeats. */
static void cut_pieces(struct device_replay *device)
{
    struct cursor cursor = device->history;

    cut_at(device, 0);
    vector_each (segment, &device->segments) {
        cut_at(device, segment->address);
        cut_at(device, segment->address + segment->size);
    }
    for (const struct entry *entry; (entry = next_entry(device, &cursor));) {
        if (action_is_of_segment(entry->action)) {
            cut_at(device, entry->address);
            cut_at(device, entry->address + entry->size);
        }
    }
    table_free(&device->tensors);
    vector_sort(&device->pieces, by_start);
}

static uint32_t piece_at(const struct device_replay *device, uint64_t address)
{
    size_t low = 0;

    for (size_t count = device->pieces.count; count > 1; count -= count / 2)
        low += device->pieces.items[low + count / 2].start <= address ? count / 2 : 0;
    return (uint32_t)low;
}

static struct range range_of(struct device_replay *device, uint64_t address, uint64_t size)
{
    struct range range = {piece_at(device, address), piece_at(device, address + size)};

    allowance_spend(device->allowance, (range.end - range.first) / 8);
    return range;
}

static void emit_place(struct device_replay *device, uint64_t address, uint64_t size,
                       const struct origin *origin, bool is_small)
{
    device_emit_at(device, (struct event){.type = EVENT_PLACE,
                                          .address = address,
                                          .size = size,
                                          .stream = origin->stream,
                                          .capture = origin->pool,
                                          .settings = device->replay->settings_name,
                                          .place_bits = PLACE_KNOWN | (is_small ? PLACE_SMALL : 0) |
                                                        (origin->pool ? PLACE_CAPTURED : 0)});
}

static uint64_t page_size(const struct device_replay *device, const struct piece *piece)
{
    return piece->is_small ? SMALL_SEGMENT : device->replay->settings.large_segment;
}

/* The last takes the rest. A page's address also names its handle. */
static struct event page_of(const struct device_replay *device, const struct piece *piece,
                            uint32_t page)
{
    uint64_t size = page_size(device, piece), address = piece->start + page * size;

    return (struct event){.space = SPACE_PAGES,
                          .address = address,
                          .size = page + 1 < piece->pages ? size : piece[1].start - address};
}

static void emit_block(struct device_replay *device, const struct piece *piece, struct event block,
                       bool is_older)
{
    struct stacks *stacks = &device->replay->stacks;

    block.type = EVENT_ALLOC;
    block.stack = (is_older ? stacks_id_of_older : stacks_id)(stacks, piece->origin.stack);
    block.flags = FLAGS_OF_SEGMENT | (is_older ? FLAG_ADOPTED | FLAG_UNCOUNTED : 0) |
                  (piece->pages ? FLAG_HANDLE : 0);
    block.kind = piece->pages ? KIND_VMM : KIND_DEVICE;
    device_emit_at(device, block);
    if (piece->pages)
        device_emit_at(device, (struct event){.type = EVENT_MAP,
                                              .space = SPACE_PAGES,
                                              .address = block.address,
                                              .size = block.size,
                                              .handle = block.address + device->shift});
    if (is_older)
        emit_place(device, block.address, block.size, &piece->origin, piece->is_small);
}

static void map_piece(struct device_replay *device, struct piece *piece, bool is_older)
{
    uint64_t pages = (piece[1].start - piece->start - 1) / page_size(device, piece) + 1;

    /* Far beyond any real device, one page stands for them all. */
    piece->pages = pages <= device->replay->spare_pages ? (uint32_t)pages : 1;
    device->replay->spare_pages -= piece->pages - 1;
    allowance_spend(device->allowance, piece->pages / 4);
    for (uint32_t page = 0; page < piece->pages; page++)
        emit_block(device, piece, page_of(device, piece, page), is_older);
}

static void release_piece(struct device_replay *device, struct piece *piece, uint32_t stack)
{
    struct piece *pieces = device->pieces.items;

    if (!piece->pages)
        device_emit_at(device, (struct event){.type = EVENT_FREE,
                                              .address = pieces[piece->first].start,
                                              .stack = stack});
    for (uint32_t page = 0; page < piece->pages; page++) {
        struct event event = page_of(device, piece, page);

        event.type = EVENT_UNMAP;
        device_emit_at(device, event);
        device_emit_at(device, (struct event){.type = EVENT_FREE,
                                              .space = SPACE_PAGES,
                                              .address = event.address,
                                              .stack = stack});
    }
    device->replay->spare_pages += piece->pages ? piece->pages - 1 : 0;
    for (uint32_t i = piece->first; i < piece->end; i++) {
        device->unplaced -= pieces[i].is_unplaced;
        pieces[i].is_live = pieces[i].is_unplaced = false;
    }
}

static void release(struct device_replay *device, struct range range, uint32_t stack)
{
    for (uint32_t i = range.first; i < range.end; i++) {
        if (device->pieces.items[i].is_live)
            release_piece(device, &device->pieces.items[i], stack);
    }
}

/* None of the range is live. */
static void reserve(struct device_replay *device, struct range range,
                    const struct listed_segment *like, bool is_older)
{
    struct piece *pieces = device->pieces.items;

    for (uint32_t i = range.first; i < range.end; i++) {
        struct piece *piece = &pieces[i];

        piece->first = like->is_expandable ? i : range.first;
        piece->end = like->is_expandable ? i + 1 : range.end;
        piece->origin = like->origin;
        piece->pages = 0;
        piece->is_live = true;
        piece->is_small = like->is_small;
        piece->is_unplaced = !is_older;
        device->unplaced += !is_older;
        if (like->is_expandable)
            map_piece(device, piece, is_older);
    }
    if (!like->is_expandable && range.first < range.end)
        emit_block(device, &pieces[range.first],
                   (struct event){.address = pieces[range.first].start,
                                  .size = pieces[range.end].start - pieces[range.first].start},
                   is_older);
}

/* Reserves what is neither live nor touched. False if there is no such part. */
static bool adopt(struct device_replay *device, struct range range,
                  const struct listed_segment *like)
{
    const struct piece *pieces = device->pieces.items;
    bool has_any = false;

    for (uint32_t first = range.first, end; first < range.end; first = end + 1) {
        for (end = first; end < range.end && !pieces[end].is_live && !pieces[end].is_touched;)
            end++;
        reserve(device, (struct range){first, end}, like, true);
        has_any |= first < end;
    }
    return has_any;
}

/* An entry says less than the final state, which may still have the same segment. */
static struct listed_segment describe(const struct device_replay *device, const struct entry *entry,
                                      struct range range)
{
    const struct piece *piece = &device->pieces.items[range.first];
    const struct listed_segment *final =
        piece->final ? &device->segments.items[piece->final - 1] : NULL;
    struct listed_segment segment = {.origin = *contents_origin(device->replay->contents, entry),
                                     .is_expandable = entry->action == ACTION_SEGMENT_MAP ||
                                                      entry->action == ACTION_SEGMENT_UNMAP};

    segment.is_small =
        segment.is_expandable
            ? entry->size % device->replay->settings.large_segment && !(entry->size % SMALL_SEGMENT)
            : entry->size == SMALL_SEGMENT;
    if (final && final->origin.stream == segment.origin.stream &&
        (segment.is_expandable ||
         (final->address == entry->address && final->size == entry->size))) {
        segment.is_small = final->is_small;
        segment.origin.pool = segment.origin.pool ? segment.origin.pool : final->origin.pool;
    }
    return segment;
}

static bool adopt_final(struct device_replay *device)
{
    bool has_any = false;

    vector_each (segment, &device->segments)
        has_any |= adopt(device, range_of(device, segment->address, segment->size), segment);
    return has_any;
}

/* A piece was there if the first that is heard of it is its release, or the final state. */
void segments_start(struct device_replay *device)
{
    struct cursor cursor = device->history;

    cut_pieces(device);
    for (uint32_t i = 0; i < device->segments.count; i++) {
        struct range range =
            range_of(device, device->segments.items[i].address, device->segments.items[i].size);

        while (range.first < range.end)
            device->pieces.items[range.first++].final = i + 1;
    }
    for (const struct entry *entry; (entry = next_entry(device, &cursor));) {
        struct range range;

        if (!action_is_of_segment(entry->action))
            continue;
        range = range_of(device, entry->address, entry->size);
        if (action_releases(entry->action)) {
            struct listed_segment segment = describe(device, entry, range);

            segment.origin.stack = 0;
            device->replay->begins_late |= adopt(device, range, &segment);
        }
        while (range.first < range.end)
            device->pieces.items[range.first++].is_touched = true;
    }
    device->replay->begins_late |= adopt_final(device);
}

void segments_apply(struct device_replay *device, const struct entry *entry)
{
    struct range range = range_of(device, entry->address, entry->size);
    struct listed_segment segment = describe(device, entry, range);

    release(device, range, stacks_id(&device->replay->stacks, segment.origin.stack));
    if (!action_releases(entry->action))
        reserve(device, range, &segment, false);
}

void segments_place(struct device_replay *device, uint64_t address, uint64_t size)
{
    struct piece *pieces = device->pieces.items;
    const struct piece *placed = NULL;
    uint32_t first = device->unplaced ? piece_at(device, address) : UINT32_MAX, i;

    for (i = first; i < device->pieces.count && pieces[i].start < address + size; i++) {
        if (!pieces[i].is_unplaced)
            continue;
        placed = &pieces[i];
        for (uint32_t part = placed->first; part < placed->end; part++)
            pieces[part].is_unplaced = false;
        device->unplaced -= placed->end - placed->first;
    }
    if (i - first >= 8)
        allowance_spend(device->allowance, (i - first) / 8);
    if (placed)
        emit_place(device, address, size, &placed->origin, size <= LARGEST_SMALL_BLOCK);
}

void segments_place_request(struct device_replay *device, const struct origin *origin,
                            uint64_t size)
{
    emit_place(device, -device->shift, size, origin, size <= LARGEST_SMALL_BLOCK);
}

uint64_t segments_end_at(const struct device_replay *device, uint64_t address)
{
    const struct piece *piece = &device->pieces.items[piece_at(device, address)];

    return piece->is_live && !piece->pages ? device->pieces.items[piece->end].start : 0;
}

void segments_finish(struct device_replay *device)
{
    vector_each (piece, &device->pieces) {
        if (piece->is_live && !piece->final) {
            release_piece(device, piece, 0);
            device->replay->ends_early = true;
        }
        piece->is_touched = false;
    }
    device->replay->ends_early |= adopt_final(device);
}
