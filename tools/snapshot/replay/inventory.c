#include "tools/snapshot/replay/inventory.h"

#include <inttypes.h>
#include <stdio.h>

#define LARGEST_SIZE (UINT64_C(1) << SIZE_BITS)
/* For a segment that has none. */
#define MADE_UP_ADDRESSES (UINT64_C(1) << 46)

enum {
    LONGEST_SETTINGS = 1024
};

static struct device_replay *open_device(struct inventory *inventory, struct replay *replay,
                                         uint64_t index)
{
    struct device_replay *device;

    if (index >= MOST_DEVICES)
        refuse(replay->contents->allowance, "a device's number is past the limit, which is %d",
               MOST_DEVICES - 1);
    device = &inventory->devices[index];
    device->replay = replay;
    device->allowance = replay->contents->allowance;
    device->id = (uint8_t)(index + 1);
    return device;
}

static void add_block(struct device_replay *device, struct listed_block block)
{
    device->replay->is_literal |= (block.address | block.size) % SMALLEST_BLOCK != 0;
    if (block.state != LISTED_FREE && block.size)
        (void)array_push(device->allowance, &device->final,
                         (struct tensor){.address = block.address,
                                         .size = block.size,
                                         .requested = block.requested,
                                         .stack = block.stack,
                                         .is_pending = block.state == LISTED_PENDING});
}

static void add_segment(struct device_replay *device, struct listed_segment segment)
{
    const struct contents *contents = device->replay->contents;
    struct cursor blocks = contents_open_list(contents, segment.blocks, "blocks");
    uint64_t listed = 0;

    if (!segment.has_address)
        segment.address = MADE_UP_ADDRESSES + device->made_up;
    for (uint32_t item; (item = contents_next(contents, &blocks));) {
        struct listed_block block =
            contents->blocks.items[contents_expect(contents, item, SORT_BLOCK, "blocks")];

        block.address = block.has_address ? block.address : segment.address + listed;
        if ((listed += block.size) >= LARGEST_SIZE)
            refuse(device->allowance, "a segment's blocks are past the limit of 16 TiB on a size");
        add_block(device, block);
    }
    add_block(device, (struct listed_block){.address = segment.address,
                                            .size = segment.allocated,
                                            .state = LISTED_ALLOCATED});
    segment.size = segment.size ? segment.size : listed;
    device->made_up += segment.has_address ? 0 : round_up(segment.size, SMALL_SEGMENT);
    if (device->made_up >= LARGEST_SIZE)
        refuse(device->allowance, "a device's segments are past the limit of 16 TiB on a size");
    device->starts_at_zero |= !segment.address;
    device->replay->is_literal |= segment.size % SMALLEST_BLOCK != 0;
    (void)array_push(device->allowance, &device->segments, segment);
}

static void add_history(struct inventory *inventory, struct device_replay *device,
                        struct cursor cursor)
{
    struct replay *replay = device->replay;
    const struct contents *contents = replay->contents;

    device->history = cursor;
    for (uint32_t item, count = 0; (item = contents_next(contents, &cursor));) {
        const struct entry *entry =
            &contents->entries.items[contents_expect(contents, item, SORT_ENTRY, "device_traces")];

        if (++count >> INDEX_BITS)
            refuse(device->allowance, "past the limit on size, which is about 200 million objects");
        replay->actions |= 1U << entry->action;
        if (contents->stacks.count && !replay->stacks.has_history)
            replay->stacks.has_history = contents_origin(contents, entry)->stack;
        device->starts_at_zero |= entry->action < ACTION_OOM && !entry->address;
        if (entry->action < ACTION_OOM)
            replay->is_literal |=
                (entry->address | (action_is_of_segment(entry->action) ? entry->size : 0)) %
                    SMALLEST_BLOCK !=
                0;
        if (entry->time && (!inventory->first_time || entry->time < inventory->first_time))
            inventory->first_time = entry->time;
    }
}

/* The text is only the last that was set, and early releases give none. */
static void read_settings(const struct inventory *inventory, struct replay *replay)
{
    const struct contents *contents = replay->contents;
    struct listed_settings listed = {0};
    char text[LONGEST_SETTINGS + 128];
    int length;

    if (sort_of(contents->root.settings) == SORT_SETTINGS)
        listed = contents->settings.items[index_of(contents->root.settings)];
    length = sprintf(text, "%.*s", LONGEST_SETTINGS, contents_text(contents, listed.text));
    allocator_settings_parse(&replay->settings, text, NULL);
    if (!replay->settings.is_expandable &&
        (listed.is_expandable || (!contents->root.settings && inventory->has_expandable)))
        length += sprintf(text + length, "%sexpandable_segments:True", length ? "," : "");
    if (replay->settings.max_split == UINT64_MAX && listed.max_split)
        length += sprintf(text + length, "%smax_split_size_mb:%" PRIu64, length ? "," : "",
                          listed.max_split >> 20);
    allocator_settings_parse(&replay->settings, text, NULL);
    replay->settings_name = length ? catalog_add_name(&replay->output.catalog, text) : 0;
}

void inventory_take(struct inventory *inventory, struct replay *replay)
{
    const struct contents *contents = replay->contents;
    struct cursor cursor = contents_open_list(contents, contents->root.segments, "segments");

    for (uint32_t item; (item = contents_next(contents, &cursor));) {
        struct listed_segment segment =
            contents->segments.items[contents_expect(contents, item, SORT_SEGMENT, "segments")];

        inventory->has_expandable |= segment.is_expandable;
        add_segment(open_device(inventory, replay, segment.device), segment);
    }
    cursor = contents_open_list(contents, contents->root.histories, "device_traces");
    for (uint32_t item, index = 0; (item = contents_next(contents, &cursor)); index++) {
        struct cursor history = contents_open_list(contents, item, "device_traces");

        if (history.run.count)
            add_history(inventory, open_device(inventory, replay, index), history);
    }
    read_settings(inventory, replay);
}
