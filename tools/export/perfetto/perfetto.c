/* Chrome's JSON trace format, which Perfetto reads: counters, a slice for each block, and marks. */
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"
#include "tools/export/export.h"
#include "tools/export/perfetto/counters.h"
#include "tools/export/shared/block_replay.h"
#include "tools/export/shared/names.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/json.h"
#include "tracker/base/sort.h"
#include "tracker/base/units.h"

/* For all the traces together, until each is down to a hundredth. */
enum {
    MOST_EVENTS = 100000,
    MOST_SAMPLES = 300000,
    MOST_SHARES = 100,
};

enum {
    MOST_SAID = 6
};

struct writer {
    struct json json;
    FILE *out;
    const struct history *history;
    const char *path;
    uint64_t pid; /* real ones repeat between hosts */
    uint64_t slices, omissions;
};

static void start_event(struct writer *writer, const char *phase, const char *name, uint64_t time)
{
    struct json *json = &writer->json;

    export_drain(writer->out, json->out);
    json_open(json, NULL, '{', JSON_ONE_LINE);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_number(json, "pid", writer->pid);
    json_number(json, "tid", writer->pid);
    json_number(json, "ts", (writer->history->loaded.report.process.started + time) / 1000);
}

static void start_arguments(struct writer *writer)
{
    json_open(&writer->json, "args", '{', JSON_ONE_LINE);
}

static void end_event(struct writer *writer)
{
    json_close(&writer->json, '}');
    json_close(&writer->json, '}');
}

static void start_mark(struct writer *writer, const char *name, uint64_t time)
{
    start_event(writer, "i", name, time);
    json_string(&writer->json, "s", "p");
    start_arguments(writer);
}

static void write_note(struct writer *writer, const char *text)
{
    start_mark(writer, "note", 0);
    json_string(&writer->json, "text", text);
    end_event(writer);
}

/* In the file and on standard error. It empties the text. */
static void say_left_out(struct writer *writer, struct buffer *text)
{
    write_note(writer, buffer_text(text));
    if (writer->omissions++ < MOST_SAID)
        fail("%s: %s", writer->path, buffer_text(text));
    buffer_free(text);
}

static void write_site(struct writer *writer, uint32_t stack, uint32_t owner)
{
    struct label label;

    label_of(&label, writer->history->loaded.report.catalog, stack, owner);
    json_string(&writer->json, "what", label.what);
    json_string(&writer->json, "place", label.place);
}

static void write_process(struct writer *writer)
{
    const struct report *report = &writer->history->loaded.report;
    struct buffer name = {0};

    name_process(&name, &report->process);
    start_event(writer, "M", "process_name", 0);
    start_arguments(writer);
    json_string(&writer->json, "name", buffer_text(&name));
    end_event(writer);
    buffer_free(&name);
    for (const char *note = NULL; (note = report_next_note(report, note));)
        write_note(writer, note);
}

/* Perfetto names the track by the event's name and the key, with a space between. */
static void write_counter(struct writer *writer, const struct counter *counter)
{
    static const char *const keys[] = {"reserved", "allocated", "used", NULL, "pinned"};
    const struct catalog *catalog = writer->history->loaded.report.catalog;
    bool is_owner = counter->series == SERIES_OWNER;
    struct buffer name = {0};

    if (counter->row)
        name_device(&name, catalog, counter->row);
    buffer_add_text(&name, is_owner ? " reserved by" : counter->row ? "" : "host");
    vector_each (sample, &counter->samples) {
        start_event(writer, "C", buffer_text(&name), sample->time);
        start_arguments(writer);
        json_number(&writer->json,
                    is_owner ? owner_name(catalog, counter->owner) : keys[counter->series],
                    sample->value);
        end_event(writer);
    }
    buffer_free(&name);
}

static void write_counters(struct writer *writer, const struct counters *counters)
{
    const struct report *report = &writer->history->loaded.report;
    struct buffer text = {0};

    vector_each (counter, &counters->all)
        write_counter(writer, counter);
    vector_each (step, &counters->steps) {
        start_mark(writer, report_step_word(report, false), step->time);
        json_number(&writer->json, "number", step->value);
        end_event(writer);
    }
    if (writer->history->is_summary)
        buffer_add_text(&text, "this trace is a summary, so there are no single blocks, and the "
                               "counters give the highest total in each span of time");
    else if (counters->is_thinned)
        buffer_format(&text,
                      "of every %s events, counters keep their highest, lowest and last value, "
                      "and the last step is marked",
                      format_count(counters->stretch_length).text);
    if (text.length)
        say_left_out(writer, &text);
}

/* Lifetimes do not nest, so each has an id of its own, which is local to the process. */
static void start_edge(struct writer *writer, const char *phase, const char *name, uint64_t time)
{
    start_event(writer, phase, name, time);
    json_string(&writer->json, "cat", "memory");
    json_open(&writer->json, "id2", '{', JSON_ONE_LINE);
    json_address(&writer->json, "local", writer->slices);
    json_close(&writer->json, '}');
}

static void write_slice(struct writer *writer, const char *name, const struct lifetime *lifetime,
                        uint64_t last_time)
{
    const struct catalog *catalog = writer->history->loaded.report.catalog;
    struct json *json = &writer->json;

    writer->slices++;
    start_edge(writer, "b", name, lifetime->begin_time);
    start_arguments(writer);
    json_number(json, "bytes", lifetime->size);
    if (lifetime->address < MADE_UP_ADDRESSES)
        json_address(json, "address", lifetime->address);
    json_string(json, "owner", owner_name(catalog, lifetime->owner));
    write_site(writer, lifetime->stack, lifetime->owner);
    if (lifetime->scope) {
        struct buffer scope = {0};

        scope_write_path(&scope, catalog, lifetime->scope);
        json_string(json, "scope", buffer_text(&scope));
        buffer_free(&scope);
    }
    json_bool(json, "freed", lifetime->end != STILL_LIVE);
    end_event(writer);
    start_edge(writer, "e", name, lifetime->end == STILL_LIVE ? last_time : lifetime->end_time);
    json_close(json, '}');
}

static int largest_first(const void *first, const void *second)
{
    const struct lifetime *a = first, *b = second;

    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->begin, b->begin);
}

static void write_blocks(struct writer *writer, struct device_history *device, uint64_t most)
{
    const struct history *history = writer->history;
    uint64_t count = 0, last_time = history->loaded.report.process.duration;
    struct buffer name = {0}, text = {0};

    if (device->to < history->events || last_time < device->to_time)
        last_time = device->to_time;
    name_device(&name, history->loaded.report.catalog, device->row);
    buffer_add_text(&name, " blocks");
    vector_sort(&device->lifetimes, largest_first);
    vector_each (lifetime, &device->lifetimes) {
        if (lifetime->layer == ALLOCATED && !lifetime->is_void && count++ < most)
            write_slice(writer, buffer_text(&name), lifetime, last_time);
    }
    if (!history_is_whole(history, device)) {
        buffer_format(&text, "%s are drawn for ", buffer_text(&name));
        history_describe_window(&text, history, device);
        buffer_add_text(&text, " (--at moves the end)");
        say_left_out(writer, &text);
    }
    if (count > most) {
        buffer_format(&text, "of %s %s, the largest %s are drawn", format_count(count).text,
                      buffer_text(&name), format_count(most).text);
        say_left_out(writer, &text);
    }
    buffer_free(&name);
}

static void write_refusals(struct writer *writer, const struct device_history *device)
{
    struct buffer name = {0}, text = {0};

    name_device(&name, writer->history->loaded.report.catalog, device->row);
    vector_each (refusal, &device->refusals) {
        start_mark(writer, "out of memory", refusal->time);
        json_string(&writer->json, "device", buffer_text(&name));
        json_number(&writer->json, "bytes", refusal->size);
        write_site(writer, refusal->stack, 0);
        end_event(writer);
    }
    if (device->refusal_count > device->refusals.count) {
        buffer_format(&text, "of %s failures on %s, the first %s are marked",
                      format_count(device->refusal_count).text, buffer_text(&name),
                      format_count(device->refusals.count).text);
        say_left_out(writer, &text);
    }
    buffer_free(&name);
}

static bool add_trace(struct writer *writer, const struct export_request *request)
{
    uint64_t shares = request->traces.count < MOST_SHARES ? request->traces.count : MOST_SHARES;
    struct counters counters;
    struct history history;
    bool followed;

    if (!history_open(&history, writer->path, request->when, MOST_EVENTS / shares))
        return false;
    writer->history = &history;
    counters_start(&counters, &history, MOST_SAMPLES / shares);
    followed =
        history_replay(&history, writer->path, (struct trace_watcher){counters_see, &counters});
    if (followed) {
        counters_finish(&counters);
        write_process(writer);
        write_counters(writer, &counters);
    }
    for (size_t i = 0; followed && !history.is_summary && i < history.devices.count; i++) {
        write_blocks(writer, &history.devices.items[i], MOST_EVENTS / shares);
        write_refusals(writer, &history.devices.items[i]);
    }
    writer->history = NULL;
    counters_free(&counters);
    history_free(&history);
    return followed;
}

static bool write_perfetto(const struct export_request *request)
{
    struct buffer text = {0};
    struct writer writer = {.json.out = &text, .out = request->out};

    progress_start(trace_list_bytes(&request->traces) * (load_passes(request->when) + 1));
    json_open(&writer.json, NULL, '{', JSON_LINES);
    json_open(&writer.json, "traceEvents", '[', JSON_LINES);
    for (size_t i = 0; i < request->traces.count && !ferror(request->out); i++) {
        writer.path = request->traces.paths[i];
        writer.pid = i + 1;
        if (!add_trace(&writer, request)) {
            buffer_free(&text);
            return false;
        }
    }
    if (writer.omissions > MOST_SAID)
        fail("%s more such notes are marks in the file",
             format_count(writer.omissions - MOST_SAID).text);
    json_close(&writer.json, ']');
    json_close(&writer.json, '}');
    output_write(request->out, &text);
    return true;
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .write = write_perfetto,
};
