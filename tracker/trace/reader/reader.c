#include "tracker/trace/reader/reader.h"

#include <inttypes.h>
#include <string.h>

#include "tracker/analysis/build.h"
#include "tracker/ledger/ledger.h"
#include "tracker/ledger/store/store.h"
#include "tracker/trace/catalog_chunks.h"
#include "tracker/trace/codec.h"
#include "tracker/trace/process_fields.h"
#include "tracker/trace/reader/format1.h"
#include "tracker/trace/reader/process_alive.h"
#include "tracker/trace/reader/source.h"
#include "tracker/trace/report_fields.h"

enum {
    BATCH = 128
};

/* The versions differ in these alone. */
static const struct layout {
    void (*process)(struct wire *, struct process *), (*tick)(struct wire *, struct process *);
    void (*report)(struct wire *, struct report *);
} layouts[TRACE_VERSION + 1] = {[1] = {format1_process, format1_tick, format1_report},
                                [2] = {wire_process, wire_tick, wire_report}};

struct contents {
    bool has_process, has_stopped;
    bool has_skipped, has_skipped_events; /* of a later release's */
    struct process process;
    struct buffer summary;
    struct catalog catalog;
    struct ledger ledger;
    struct codec codec;
};

struct trace {
    struct source source;
    bool is_snapshot;
    struct trace_stop stop;
    struct trace_watcher watcher;
    struct contents contents;
};

static struct trace *create(struct trace_stop stop)
{
    struct trace *trace = memory_get(sizeof *trace);

    if (trace) {
        trace->source.descriptor = -1;
        trace->stop = stop;
    }
    return trace;
}

struct trace *trace_open(const char *path, struct trace_stop stop)
{
    struct trace *trace = create(stop);

    if (trace)
        buffer_add_text(&trace->source.path, path);
    if (trace && !trace->source.path.length)
        source_fail(&trace->source, "the path is empty");
    return trace;
}

struct trace *trace_open_memory(const void *bytes, size_t length, struct trace_stop stop)
{
    struct trace *trace = create(stop);

    if (trace) {
        trace->source.memory = length ? bytes : "";
        trace->source.memory_length = length;
    }
    return trace;
}

struct trace *trace_open_snapshot(const void *bytes, size_t length, const char *refusal,
                                  struct trace_stop stop)
{
    struct trace *trace = trace_open_memory(bytes, length, stop);

    if (trace)
        trace->is_snapshot = true;
    if (trace && !bytes)
        source_fail(&trace->source, "%s", refusal);
    return trace;
}

static void free_contents(struct contents *contents)
{
    buffer_free(&contents->summary);
    catalog_free(&contents->catalog);
    ledger_free(&contents->ledger);
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    source_free(&trace->source);
    free_contents(&trace->contents);
    memory_put(trace, sizeof *trace);
}

static inline void apply(struct contents *contents, const struct event *event,
                         struct trace_watcher watcher)
{
    if (event->type >= EVENT_TYPES || event->kind >= KIND_COUNT) {
        contents->has_skipped_events = true;
        contents->ledger.events++; /* lags count it */
        return;
    }
    ledger_apply(&contents->ledger, event);
    if (watcher.see)
        watcher.see(watcher.argument, &contents->ledger, event);
}

static void read_events(struct contents *contents, struct wire *wire, struct trace_stop stop,
                        struct trace_watcher watcher)
{
    struct ledger *ledger = &contents->ledger;
    struct event events[BATCH];

    ledger->catalog = &contents->catalog;
    while (!contents->has_stopped && wire->at < wire->end) {
        size_t count = codec_unpack(&contents->codec, wire, events, BATCH);
        size_t wanted = count, applied = 0;

        if (wanted > stop.events - ledger->events)
            wanted = stop.events - ledger->events;
        /* Times are not quite in order. As in the ledger, the first later one moves the clock. */
        while (applied < wanted && events[applied].time <= stop.time) {
            if (applied + STORE_LOOKAHEAD < wanted)
                store_prefetch(ledger, &events[applied + STORE_LOOKAHEAD]);
            apply(contents, &events[applied++], watcher);
        }
        contents->has_stopped = applied < count;
    }
    wire->at = wire->end;
}

static void read_summary(struct contents *contents, const struct layout *layout, struct wire *wire)
{
    struct report trial = {0};

    buffer_add(&contents->summary, wire->at, (size_t)(wire->end - wire->at));
    layout->report(wire, &trial);
    report_free(&trial);
}

static bool is_in_order(const struct contents *contents, enum chunk_type type)
{
    if (!contents->has_process)
        return type == CHUNK_PROCESS;
    if (contents->process.end != END_RUNNING)
        return false;
    if (type == CHUNK_SUMMARY && contents->ledger.events)
        return false;
    return !contents->summary.length || (type != CHUNK_EVENTS && type != CHUNK_SUMMARY);
}

/* False when the chunk goes past a limit. */
static bool read_chunk(struct trace *trace, enum chunk_type type, struct wire *wire)
{
    const struct layout *layout = &layouts[trace->source.version];
    struct contents *contents = &trace->contents;

    if (type > CHUNK_SUMMARY) {
        wire_skip_rest(wire);
        return true;
    }
    if (contents->process.end == END_EXEC)
        contents->process.end = END_RUNNING;
    switch (is_in_order(contents, type) ? type : 0) {
    case CHUNK_PROCESS:
        layout->process(wire, &contents->process);
        contents->has_process = true;
        return true;
    case CHUNK_TICK:
        layout->tick(wire, &contents->process);
        return true;
    case CHUNK_CATALOG:
        return catalog_chunks_read(wire, &contents->catalog);
    case CHUNK_EVENTS:
        read_events(contents, wire, trace->stop, trace->watcher);
        return true;
    case CHUNK_SUMMARY:
        read_summary(contents, layout, wire);
        return !contents->summary.failed;
    default:
        wire_fail(wire);
        return true;
    }
}

void trace_watch(struct trace *trace, struct trace_watcher watcher)
{
    trace->watcher = watcher;
}

enum trace_state trace_advance(struct trace *trace)
{
    struct source *source = &trace->source;
    enum chunk_type type;
    struct wire wire;
    bool fits;

    switch (source_next(source, &type, &wire)) {
    case SOURCE_BAD:
        return TRACE_BAD;
    case SOURCE_DRAINED:
        return TRACE_DRAINED;
    case SOURCE_REPLACED:
        free_contents(&trace->contents);
        memset(&trace->contents, 0, sizeof trace->contents);
        return TRACE_MORE;
    default:
        break;
    }
    fits = read_chunk(trace, type, &wire);
    trace->contents.has_skipped |= wire.skipped;
    if (!fits && memory_ran_short())
        source_fail(source, "out of memory");
    else if (!fits)
        source_fail(source,
                    "the chunk that ends at byte %" PRIu64
                    " goes past the limits on names or stacks",
                    source->position);
    else if (wire.bad || wire.at != wire.end)
        source_fail(source, "damaged: the chunk that ends at byte %" PRIu64 " makes no sense",
                    source->position);
    return *source->error ? TRACE_BAD : TRACE_MORE;
}

const char *trace_error(const struct trace *trace)
{
    return trace->source.error;
}

uint64_t trace_position(const struct trace *trace)
{
    return trace->source.position;
}

bool trace_is_summary(const struct trace *trace)
{
    return trace->contents.summary.length;
}

struct catalog *trace_catalog(struct trace *trace)
{
    return &trace->contents.catalog;
}

static struct process process_of(const struct trace *trace, bool *stops_early)
{
    const struct contents *contents = &trace->contents;
    struct process process = contents->process;

    if (!contents->has_process)
        process.rank = RANK_UNKNOWN;
    if (trace->is_snapshot)
        process.end = END_SNAPSHOT;
    if (process.end == END_EXEC && trace->source.has_remainder)
        process.end = END_RUNNING;
    if (process.end == END_RUNNING && contents->ledger.time > process.duration)
        process.duration = contents->ledger.time;
    if (process.end == END_RUNNING && !(contents->has_process && process_seems_alive(&process)))
        process.end = END_KILLED;
    *stops_early = !trace_is_summary(trace) &&
                   (contents->has_stopped || trace->stop.time <= process.duration ||
                    trace->stop.events <= contents->ledger.events);
    if (*stops_early)
        process.duration =
            trace->stop.time != UINT64_MAX ? trace->stop.time : contents->ledger.time;
    return process;
}

static void add_notes_on_the_end(const struct trace *trace, struct report *report)
{
    if (report->process.end != END_KILLED)
        return;
    if (trace->source.has_remainder || !trace->contents.has_process)
        report_add_note(report, "the trace is cut short; it was read up to its last whole chunk",
                        true);
    else
        report_add_note(
            report,
            trace_is_summary(trace)
                ? "the process was killed, or its trace cut short; its last few seconds are missing"
                : "the process was killed, or its trace cut short; this is up to the trace's "
                  "last whole chunk, which a kill leaves at most 100 ms behind",
            false);
}

void trace_report(struct trace *trace, struct report *report)
{
    struct contents *contents = &trace->contents;
    const uint8_t *summary = (const uint8_t *)contents->summary.data;
    bool stops_early;
    struct process process = process_of(trace, &stops_early);

    if (trace_is_summary(trace)) {
        *report = (struct report){.catalog = &contents->catalog, .process = process};
        layouts[trace->source.version].report(
            &(struct wire){.at = summary, .end = summary + contents->summary.length}, report);
    } else {
        struct process so_far = process;

        /* What was live at an earlier moment is no leak. */
        so_far.end = stops_early ? END_RUNNING : process.end;
        report_build(report, &contents->ledger, &contents->catalog, &so_far);
        report->process.end = process.end;
    }
    report->stops_early = stops_early;
    if (contents->has_skipped_events)
        report_add_note(
            report,
            "a newer memtrack wrote events that this one does not know, so the totals may be wrong",
            true);
    else if (contents->has_skipped)
        report_add_note(report, "a newer memtrack wrote details that this one leaves out", false);
    add_notes_on_the_end(trace, report);
}
