#include <ctype.h>
#include <stdio.h>

#include "tools/snapshot/reader/unpickle.h"
#include "tools/snapshot/replay/history.h"
#include "tools/snapshot/replay/inventory.h"
#include "tools/snapshot/snapshot.h"

enum {
    LARGEST_FILE_GIBIBYTES = 8,
    ADDRESS_BITS = 48,
    MOST_PAGES = 1 << 18,
    MICROSECOND = 1000
};

struct conversion {
    struct allowance allowance;
    struct unpickler reader;
    struct contents contents;
    struct replay replay;
    struct inventory inventory;
    struct device_replay *devices[MOST_DEVICES]; /* those in use */
    size_t device_count;
};

/* As in rank3_memory_snapshot.pickle, or snapshot_rank_3.pickle. */
static int32_t rank_in(const char *name)
{
    for (const char *at = name; (at = strcasestr(at, "rank")); at++) {
        const char *digits = at + strlen("rank") + (at[4] == '_' || at[4] == '-');
        size_t length = strspn(digits, "0123456789");

        if (length && length < 8 && (at == name || !isalpha((unsigned char)at[-1])))
            return (int32_t)strtol(digits, NULL, 10);
    }
    return RANK_UNKNOWN;
}

/* With no times, the entries' numbers keep their order. */
static uint64_t time_of_next(const struct inventory *inventory, const struct device_replay *device)
{
    if (!inventory->first_time)
        return (uint64_t)device->number * MICROSECOND;
    return device->entry->time ? (device->entry->time - inventory->first_time) * MICROSECOND : 0;
}

static void merge_histories(struct conversion *conversion)
{
    struct output *output = &conversion->replay.output;

    for (;;) {
        struct device_replay *earliest = NULL;
        uint64_t time = UINT64_MAX;

        for (size_t i = 0; i < conversion->device_count; i++) {
            struct device_replay *device = conversion->devices[i];

            if (device->entry && time_of_next(&conversion->inventory, device) < time)
                time = time_of_next(&conversion->inventory, earliest = device);
        }
        if (!earliest)
            return;
        output->time = time > output->time ? time : output->time;
        history_step(earliest);
    }
}

static void add_notes(struct replay *replay, bool has_times)
{
    struct output *output = &replay->output;

    if (!replay->actions)
        output_note(output, "the snapshot has no history, so its peaks are its final state. Call "
                            "torch.cuda.memory._record_memory_history() first");
    else if (replay->begins_late)
        output_note(output, "the snapshot's history begins mid-run, so earlier peaks are unknown");
    if (replay->ends_early)
        output_note(output, "the snapshot's history does not lead to its final state, so peaks in "
                            "between may be missing");
    if (replay->actions && !has_times)
        output_note(output,
                    "the snapshot has no times: charts and --at count each entry as 1 microsecond");
    if (replay->stacks.is_full)
        output_note(output, "the snapshot has too many different stacks, so some are left out");
}

static void convert(struct conversion *conversion, const struct snapshot_file *file)
{
    struct replay *replay = &conversion->replay;
    struct inventory *inventory = &conversion->inventory;
    struct process process = {.rank = rank_in(file->name)};

    if (file->bytes > (uint64_t)LARGEST_FILE_GIBIBYTES << 30)
        refuse(&conversion->allowance, "past the limit on a snapshot's size, which is %d GiB",
               LARGEST_FILE_GIBIBYTES);
    unpickle(&conversion->reader, file, &conversion->contents);
    unpickler_free(&conversion->reader, &conversion->allowance);
    inventory_take(inventory, replay);
    stacks_start(&replay->stacks, replay->contents, &replay->output.catalog);

    snprintf(process.command[0], sizeof process.command[0], "%s", file->name);
    if (inventory->first_time)
        process.started = (inventory->first_time - 1) * MICROSECOND ?: 1;
    output_process(&replay->output, &process);
    for (size_t i = 0; i < MOST_DEVICES; i++) {
        struct device_replay *device = &inventory->devices[i];

        if (!device->replay)
            continue;
        if (conversion->device_count || device->starts_at_zero)
            device->shift = (uint64_t)device->id << ADDRESS_BITS;
        history_start(conversion->devices[conversion->device_count++] = device);
    }
    merge_histories(conversion);
    for (size_t i = 0; replay->contents->root.segments && i < conversion->device_count; i++)
        history_finish(conversion->devices[i]);
    add_notes(replay, inventory->first_time);
    process.duration = replay->output.time;
    process.end = END_EXIT;
    output_process(&replay->output, &process);
}

static bool try_to_convert(struct conversion *conversion, const struct snapshot_file *file)
{
    if (setjmp(conversion->allowance.refused))
        return false;
    convert(conversion, file);
    return true;
}

void snapshot_convert(const struct snapshot_file *file, struct converted *converted)
{
    struct conversion *conversion = calloc(1, sizeof *conversion);
    struct replay *replay;

    *converted = (struct converted){.refusal = "out of memory"};
    if (!conversion)
        return;
    replay = &conversion->replay;
    conversion->allowance.file_bytes = file->bytes;
    conversion->contents.allowance = replay->output.allowance = &conversion->allowance;
    replay->contents = &conversion->contents;
    replay->spare_pages = MOST_PAGES;
    if (try_to_convert(conversion, file)) {
        *converted = (struct converted){.bytes = replay->output.bytes.items,
                                        .length = replay->output.bytes.count};
    } else {
        memcpy(converted->refusal, conversion->allowance.refusal, sizeof converted->refusal);
        free(replay->output.bytes.items);
    }
    for (size_t i = 0; i < MOST_DEVICES; i++)
        history_discard(&conversion->inventory.devices[i]);
    stacks_free(&replay->stacks);
    output_free(&replay->output);
    unpickler_free(&conversion->reader, &conversion->allowance);
    contents_free(&conversion->contents);
    free(conversion);
}
