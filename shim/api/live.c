/* What is live now, or what a measurement has left behind, in JSON for the Python module. */
#include "shim/api/answer.h"
#include "shim/core/devices.h"
#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/core/handle_holds.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/core/setup.h"
#include "shim/output/report_writer.h"
#include "tracker/analysis/kept.h"
#include "tracker/analysis/lines.h"
#include "tracker/base/json.h"
#include "tracker/ledger/totals/measurements.h"

struct question {
    struct measurement *measurement; /* or NULL for the timeline of the whole run */
    uint64_t since;                  /* a position in the stream */
    bool only_the_jobs;
    struct shares kept[MAX_DEVICES];
    struct buffer json;
};

static const char *const measure_names[MEASURES] = {"reserved", "allocated"};
static _Atomic bool is_used;

/* A measurement takes the ledger's lock even in a process that has no session. */
static void forget_measurements(void)
{
    if (atomic_exchange(&is_used, false))
        session_drop_books();
}
AFTER_FORK(forget_measurements);

static void open_measurement(void *measurement)
{
    measurement_open(reporter_lock(&session.reporter, PRODUCER_TIMEOUT), measurement,
                     process_time());
    reporter_unlock(&session.reporter);
}

/* NULL if there is no memory. memtrack_live ends it. */
EXPORT struct measurement *memtrack_measure(void)
{
    struct measurement *measurement = memory_get(sizeof *measurement);

    is_used = true;
    holds_check();
    if (measurement)
        run_on_own_stack(open_measurement, measurement);
    return measurement;
}

/* One that was opened before a fork has lasted for all of the child's life. */
static bool close_measurement(struct question *question)
{
    struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    bool was_open =
        question->measurement && measurement_close(ledger, question->measurement, process_time());

    if (was_open)
        question->since = question->measurement->position;
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            question->kept[id] =
                kept_since(ledger, (uint8_t)id, question->since, question->only_the_jobs);
    }
    reporter_unlock(&session.reporter);
    return was_open;
}

static void write_lines(struct json *json, const struct report *report, const struct shares *sites)
{
    struct lines lines = lines_of_sites(report, sites);

    json_open(json, "lines", '[', JSON_LINES);
    vector_each (line, &lines.rows) {
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "function", line->what);
        json_string(json, "place", line->place);
        json_string(json, "owner", owner_name(report->catalog, line->owner));
        json_number(json, "bytes", line->bytes);
        json_number(json, "blocks", line->blocks);
        json_close(json, '}');
    }
    json_close(json, ']');
    json->out->failed |= sites->failed;
    lines_free(&lines);
}

/* A segment counts as in use for the instant before its first tensor, so the peak caps the line. */
static void write_measure(struct json *json, const struct measurement_device *seen,
                          enum measure measure, uint64_t current)
{
    json_open(json, measure_names[measure], '{', JSON_ONE_LINE);
    json_number(json, "start", seen->at_start[measure]);
    json_number(json, "peak", seen->peak[measure]);
    json_number(json, "current", current);
    json_open(json, "timeline", '[', JSON_ONE_LINE);
    for (size_t span = 0; span <= seen->timeline.last; span++) {
        uint64_t bytes = seen->timeline.highest[span][measure];

        json_number(json, NULL, bytes < seen->peak[measure] ? bytes : seen->peak[measure]);
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_device(struct json *json, const struct report *report,
                         const struct report_device *device, const struct question *question,
                         bool in_measurement)
{
    const char *backend = catalog_name(report->catalog, device->backend);
    int id = backend ? devices_find(backend, device->index) : NO_DEVICE;
    struct measurement_device whole = {
        .peak = {device->gauges[RESERVED].peak, device->gauges[ALLOCATED].peak},
        .timeline = device->timeline};

    if (id == NO_DEVICE)
        return;
    json_open(json, NULL, '{', JSON_LINES);
    json_string(json, "backend", backend);
    json_number_or_null(json, "device", (uint64_t)device->index, device->index >= 0);
    json_number_or_null(json, "capacity", device->capacity, device->capacity);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        write_measure(json, in_measurement ? &question->measurement->devices[id] : &whole, measure,
                      device->gauges[measure].current);
    write_lines(json, report, &question->kept[id]);
    json_close(json, '}');
}

static void answer(void *argument)
{
    struct question *question = argument;
    struct json json = {.out = &question->json};
    bool in_measurement = close_measurement(question);
    struct report report = {.exact = true};

    if (session_owns_books())
        report_writer_take(&report);
    json_open(&json, NULL, '{', JSON_LINES);
    json_seconds(&json, "seconds",
                 process_time() - (in_measurement ? question->measurement->origin : 0));
    json_bool(&json, "exact", report.exact);
    json_open(&json, "notes", '[', JSON_LINES);
    for (const char *note = NULL; (note = report_next_note(&report, note));)
        json_string(&json, NULL, note);
    json_close(&json, ']');
    json_open(&json, "devices", '[', JSON_LINES);
    vector_each (device, &report.devices)
        write_device(&json, &report, device, question, in_measurement);
    json_close(&json, ']');
    json_close(&json, '}');
    report_free(&report);
    for (size_t id = 0; id < MAX_DEVICES; id++)
        vector_free(&question->kept[id].rows);
}

static void ask(struct question question, receiver *take)
{
    is_used = true;
    holds_check();
    run_on_own_stack(answer, &question);
    memory_put(question.measurement, sizeof *question.measurement);
    answer_with(take, &question.json);
}

EXPORT void memtrack_live(struct measurement *measurement, receiver *take)
{
    ask((struct question){.measurement = measurement}, take);
}

/* In the stream of events. */
EXPORT uint64_t memtrack_position(void)
{
    return ring_head(&session.reporter.ring);
}

/* What the job's own code has made since then, and still has. */
EXPORT void memtrack_kept(uint64_t position, receiver *take)
{
    ask((struct question){.since = position, .only_the_jobs = true}, take);
}
