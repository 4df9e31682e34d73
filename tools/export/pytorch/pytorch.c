/* PyTorch's memory snapshot. What is reserved becomes segments, and what is allocated blocks. */
#include <stdlib.h>

#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"
#include "tools/export/export.h"
#include "tools/export/pytorch/pickle.h"
#include "tools/export/shared/block_history.h"
#include "tools/export/shared/block_replay.h"
#include "tools/export/shared/names.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/sort.h"

enum {
    MOST_EVENTS = 200000, /* of all the traces */
    FEWEST_EVENTS = 2000, /* of each */
    TAG_FRAME = 1,
    TAG_STACK,
};

/* In the order that they take at one position, so that no sum passes a peak. */
enum action {
    ACTION_FREE,
    ACTION_SEGMENT_FREE,
    ACTION_SEGMENT_ALLOC,
    ACTION_ALLOC,
    ACTION_OOM
};

struct entry {
    uint64_t position;
    enum action action;
    uint32_t index; /* of a lifetime or a refusal */
};

/* A key may come again with the same list, so that both lists grow as the file is written. */
enum list {
    LIST_SEGMENTS,
    LIST_TRACES,
    LISTS
};
static const char *const list_keys[LISTS] = {"segments", "device_traces"};

struct snapshot {
    struct pickle pickle;
    FILE *out;
    uint32_t device_count;
    const struct report *report;
};

static void reopen_list(struct pickle *pickle, enum list list)
{
    pickle_word(pickle, list_keys[list]);
    pickle_fetch(pickle, list);
}

static void put_number(struct pickle *pickle, const char *key, uint64_t number)
{
    pickle_word(pickle, key);
    pickle_number(pickle, number);
}

static void put_word(struct pickle *pickle, const char *key, const char *word)
{
    pickle_word(pickle, key);
    pickle_word(pickle, word);
}

static void write_frame(struct pickle *pickle, const char *name, const char *file, uint32_t line)
{
    pickle_dictionary(pickle);
    pickle_word(pickle, "name");
    pickle_text(pickle, name ? name : "??");
    pickle_word(pickle, "filename");
    pickle_text(pickle, file ? file : "??");
    put_number(pickle, "line", line);
    pickle_code(pickle, PICKLE_SET_ITEMS);
}

/* A stack with no frames is given one that names its owner. */
static void put_frames(struct snapshot *snapshot, uint32_t id, uint32_t owner)
{
    const struct catalog *catalog = snapshot->report->catalog;
    struct pickle *pickle = &snapshot->pickle;
    const struct stack *stack = catalog_stack(catalog, id);
    uint64_t key = stack->count ? id : UINT64_C(1) << 32 | owner;

    export_drain(snapshot->out, &pickle->bytes); /* every event and block comes this way */
    pickle_word(pickle, "frames");
    if (pickle_recall(pickle, key, TAG_STACK))
        return;
    pickle_code(pickle, PICKLE_LIST);
    pickle_remember(pickle, key, TAG_STACK);
    if (!stack->count && owner) {
        write_frame(pickle, owner_name(catalog, owner), NULL, 0);
        pickle_code(pickle, PICKLE_APPEND);
    }
    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);
        uint32_t file = frame.file ? frame.file : catalog_binary(catalog, frame.binary).path;

        if (!pickle_recall(pickle, stack->frames[i], TAG_FRAME)) {
            write_frame(pickle, catalog_name(catalog, frame.function), catalog_name(catalog, file),
                        frame.line);
            pickle_remember(pickle, stack->frames[i], TAG_FRAME);
        }
        pickle_code(pickle, PICKLE_APPEND);
    }
}

static void append_dictionary(struct pickle *pickle)
{
    pickle_code(pickle, PICKLE_SET_ITEMS);
    pickle_code(pickle, PICKLE_APPEND);
}

static void start_event(struct snapshot *snapshot, const char *action, uint64_t time, uint64_t size)
{
    struct pickle *pickle = &snapshot->pickle;

    pickle_dictionary(pickle);
    put_word(pickle, "action", action);
    put_number(pickle, "size", size);
    put_number(pickle, "stream", 0);
    put_number(pickle, "time_us", (snapshot->report->process.started + time) / 1000);
}

static void write_event(struct snapshot *snapshot, const char *action, uint64_t time,
                        const struct lifetime *lifetime)
{
    start_event(snapshot, action, time, lifetime->size);
    put_number(&snapshot->pickle, "addr", lifetime->address);
    put_frames(snapshot, lifetime->stack, lifetime->owner);
    append_dictionary(&snapshot->pickle);
}

static void write_entry(struct snapshot *snapshot, const struct device_history *device,
                        const struct entry *entry)
{
    const struct lifetime *lifetime;

    if (entry->action == ACTION_OOM) {
        const struct refusal *refusal = &device->refusals.items[entry->index];

        start_event(snapshot, "oom", refusal->time, refusal->size);
        put_number(&snapshot->pickle, "device_free", refusal->device_free);
        put_frames(snapshot, refusal->stack, 0);
        append_dictionary(&snapshot->pickle);
        return;
    }
    lifetime = &device->lifetimes.items[entry->index];
    if (entry->action == ACTION_FREE) {
        write_event(snapshot, "free_requested", lifetime->end_time, lifetime);
        write_event(snapshot, "free_completed", lifetime->end_time, lifetime);
    } else if (entry->action == ACTION_SEGMENT_FREE) {
        write_event(snapshot, "segment_free", lifetime->end_time, lifetime);
    } else if (entry->action == ACTION_ALLOC) {
        write_event(snapshot, "alloc", lifetime->begin_time, lifetime);
    } else {
        /* The viewer undoes events from the end, and only segment_map takes a part of a segment. */
        write_event(snapshot, lifetime->is_joined ? "segment_map" : "segment_alloc",
                    lifetime->begin_time, lifetime);
    }
}

static int by_position(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;

    if (a->position != b->position)
        return ORDER(a->position, b->position);
    return a->action != b->action ? ORDER(a->action, b->action) : ORDER(a->index, b->index);
}

static void write_events(struct snapshot *snapshot, const struct device_history *device)
{
    VECTOR(struct entry) entries = {0};

    for (uint32_t i = 0; i < device->lifetimes.count; i++) {
        const struct lifetime *lifetime = &device->lifetimes.items[i];
        bool is_block = lifetime->layer == ALLOCATED;

        if (lifetime->is_void || lifetime->begin == lifetime->end)
            continue;
        die_unless(vector_push(
            &entries,
            (struct entry){lifetime->begin, is_block ? ACTION_ALLOC : ACTION_SEGMENT_ALLOC, i}));
        die_unless(
            lifetime->end == STILL_LIVE ||
            vector_push(&entries, (struct entry){lifetime->end,
                                                 is_block ? ACTION_FREE : ACTION_SEGMENT_FREE, i}));
    }
    for (uint32_t i = 0; i < device->refusals.count; i++) {
        uint64_t position = device->refusals.items[i].position;

        if (device->from <= position && position <= device->to)
            die_unless(vector_push(&entries, (struct entry){position, ACTION_OOM, i}));
    }
    vector_sort(&entries, by_position);
    reopen_list(&snapshot->pickle, LIST_TRACES);
    pickle_code(&snapshot->pickle, PICKLE_LIST);
    vector_each (entry, &entries)
        write_entry(snapshot, device, entry);
    pickle_code(&snapshot->pickle, PICKLE_APPEND);
    vector_free(&entries);
}

/* With no lifetime it is a free piece. */
static void write_block(struct snapshot *snapshot, uint64_t from, uint64_t to,
                        const struct lifetime *lifetime)
{
    struct pickle *pickle = &snapshot->pickle;

    if (to <= from)
        return;
    pickle_dictionary(pickle);
    put_number(pickle, "address", from);
    put_number(pickle, "size", to - from);
    put_number(pickle, "requested_size", to - from);
    put_word(pickle, "state", lifetime ? "active_allocated" : "inactive");
    put_frames(snapshot, lifetime ? lifetime->stack : 0, lifetime ? lifetime->owner : 0);
    append_dictionary(pickle);
}

/* A tensor may span several mappings, so all that overlap are one segment. Returns how many of the
 * lifetimes it has taken. */
static size_t write_segment(struct snapshot *snapshot, struct lifetime *first, size_t count)
{
    struct pickle *pickle = &snapshot->pickle;
    uint64_t at = first->address, end = first->address + first->size, allocated = 0;
    struct lifetime *part;

    pickle_dictionary(pickle);
    pickle_word(pickle, "blocks");
    pickle_code(pickle, PICKLE_LIST);
    for (part = first; part < first + count && (part == first || part->address < end); part++) {
        uint64_t from = part->address > at ? part->address : at, to = part->address + part->size;

        end = to > end ? to : end;
        if (part->layer == RESERVED && part != first)
            first->is_joined = part->is_joined = true;
        if (part->layer != ALLOCATED || to <= from)
            continue;
        write_block(snapshot, at, from, NULL);
        write_block(snapshot, from, to, part);
        allocated += to - from;
        at = to;
    }
    write_block(snapshot, at, end, NULL);
    put_number(pickle, "device", snapshot->device_count);
    put_number(pickle, "address", first->address);
    put_number(pickle, "total_size", end - first->address);
    put_number(pickle, "allocated_size", allocated);
    put_number(pickle, "active_size", allocated);
    put_number(pickle, "requested_size", allocated);
    put_number(pickle, "stream", 0);
    put_word(pickle, "segment_type", "large");
    put_frames(snapshot, first->stack, first->owner);
    append_dictionary(pickle);
    return (size_t)(part - first);
}

static int live_first_by_address(const void *first, const void *second)
{
    const struct lifetime *a = first, *b = second;

    if (a->end != b->end)
        return ORDER(b->end, a->end);
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->layer, b->layer);
}

static void write_segments(struct snapshot *snapshot, struct device_history *device)
{
    struct lifetime *all = device->lifetimes.items;
    size_t live = 0;

    vector_sort(&device->lifetimes, live_first_by_address);
    while (live < device->lifetimes.count && all[live].end == STILL_LIVE)
        live++;
    reopen_list(&snapshot->pickle, LIST_SEGMENTS);
    for (size_t i = 0; i < live;)
        i += write_segment(snapshot, all + i, live - i);
}

static void explain(const struct snapshot *snapshot, const struct history *history,
                    const struct device_history *device, bool is_alone)
{
    bool is_whole = history_is_whole(history, device);
    struct buffer text = {0};

    if (is_alone && is_whole && !history->is_summary &&
        device->row->index == (int32_t)snapshot->device_count)
        return;
    name_device(&text, snapshot->report->catalog, device->row);
    buffer_add_text(&text, " of ");
    name_process(&text, &snapshot->report->process);
    if (history->is_summary) {
        buffer_add_text(&text, "; its trace is a summary, so it shows the peak alone, with one "
                               "block for each site");
    } else if (!is_whole) {
        buffer_add_text(&text, "; it shows ");
        history_describe_window(&text, history, device);
        buffer_add_text(&text, " (--at moves the end)");
    }
    fail("device %u of the snapshot is %s", snapshot->device_count, buffer_text(&text));
    buffer_free(&text);
}

static bool add_trace(struct snapshot *snapshot, const struct export_request *request,
                      const char *path)
{
    uint64_t share = MOST_EVENTS / request->traces.count;
    bool is_alone = request->traces.count == 1, followed;
    struct history history;

    if (!history_open(&history, path, request->when, share < FEWEST_EVENTS ? FEWEST_EVENTS : share))
        return false;
    followed = history_replay(&history, path, (struct trace_watcher){0});
    snapshot->report = &history.loaded.report;
    export_tell_doubts(snapshot->report, path);
    for (size_t i = 0; followed && i < history.devices.count; i++) {
        struct device_history *device = &history.devices.items[i];

        /* One process's devices keep their numbers. */
        for (; is_alone && device->row->index < MAX_DEVICES &&
               (int32_t)snapshot->device_count < device->row->index;
             snapshot->device_count++)
            write_events(snapshot, &(struct device_history){0});
        write_segments(snapshot, device);
        write_events(snapshot, device);
        explain(snapshot, &history, device, is_alone);
        snapshot->device_count++;
    }
    pickle_forget(&snapshot->pickle, LISTS); /* ids are a process's own */
    snapshot->report = NULL;
    history_free(&history);
    return followed;
}

struct ranked {
    uint32_t rank; /* an unknown one comes last */
    size_t index;
};

static int by_rank(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->index, b->index);
}

/* It applies no events. A trace that cannot be read is reported by the reading that follows. */
static uint32_t rank_of(const char *path)
{
    struct when start = {.kind = WHEN_TIME, .or_ended = true, .or_summary = true};
    struct loaded loaded;
    int32_t rank = RANK_UNKNOWN;

    if (load(&loaded, path, start, ADD_LINES)) {
        rank = loaded.report.process.rank;
        loaded_free(&loaded);
    }
    return (uint32_t)rank;
}

static bool write_pytorch(const struct export_request *request)
{
    const struct trace_list *traces = &request->traces;
    struct ranked *order = or_die(calloc(traces->count, sizeof *order));
    struct snapshot snapshot = {.out = request->out};
    struct pickle *pickle = &snapshot.pickle;
    bool written = true;

    progress_start(trace_list_bytes(traces) *
                   (load_passes(request->when) + 1 + (traces->count > 1)));
    for (size_t i = 0; traces->count > 1 && i < traces->count; i++)
        order[i] = (struct ranked){rank_of(traces->paths[i]), i};
    sort(order, traces->count, sizeof *order, by_rank);

    pickle_start(pickle);
    pickle_dictionary(pickle);
    for (enum list list = 0; list < LISTS; list++) {
        pickle_text(pickle, list_keys[list]);
        pickle_code(pickle, PICKLE_LIST);
        pickle_keep(pickle);
    }
    for (size_t i = 0; written && i < traces->count && !ferror(request->out); i++)
        written = add_trace(&snapshot, request, traces->paths[order[i].index]);
    pickle_code(pickle, PICKLE_SET_ITEMS);
    pickle_code(pickle, PICKLE_STOP);
    if (written)
        output_write(request->out, &pickle->bytes);
    buffer_free(&pickle->bytes);
    free(order);
    return written;
}

const struct export_format pytorch_format = {
    .name = "pytorch",
    .is_binary = true,
    .write = write_pytorch,
};
