#include "shim/api/watch.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "shim/core/export.h"
#include "shim/core/fork.h"
#include "shim/core/handle_holds.h"
#include "shim/core/own_stack.h"
#include "shim/core/session.h"
#include "shim/output/report_writer.h"
#include "tracker/analysis/build.h"
#include "tracker/base/units.h"
#include "tracker/ledger/totals/devices.h"
#include "tracker/render/breakdown.h"

enum {
    MOST_LINES = 8
};

/* The plugin has the same numbers. */
enum outcome {
    WITHIN,
    OVER,
    INEXACT,
    NO_DEVICE
};

struct excess {
    uint64_t at_start;
    uint64_t peak;                 /* 0 until the limit is passed */
    VECTOR(struct holding) shares; /* at the peak, for each of the device's accounts in turn */
};

/* From before the ledger is first locked until the verdict is written. */
static _Atomic bool is_on;

/* Under the ledger's lock while device_settle_hook is set, and else the caller's own. */
static struct {
    uint64_t limits[MEASURES];
    struct excess excesses[MAX_DEVICES][MEASURES];
} watch;

/* A watch takes the ledger's lock even in a process that has no session. */
static void forget_watch(void)
{
    if (!is_on)
        return;
    session_drop_books();
    memset(&watch, 0, sizeof watch);
    device_settle_hook = NULL;
    is_on = false;
}
AFTER_FORK(forget_watch);

static void take_shares(struct excess *excess, const struct ledger *ledger, size_t id)
{
    excess->shares.count = 0;
    if (!vector_reserve(&excess->shares, ledger->accounts.count))
        return;
    for (size_t i = 1; i < ledger->accounts.count; i++) {
        if (ledger->accounts.items[i].key.device == id)
            excess->shares.items[excess->shares.count++] = ledger->accounts.items[i].now;
    }
}

/* Within the limits it costs two comparisons. A report's copy of a device has no id. */
static void see_top(const struct ledger *ledger, const struct device *device)
{
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        uint64_t bytes = device->gauges[measure].current;
        size_t id = DEVICE_PINNED + 1;

        if (bytes <= watch.limits[measure])
            continue;
        while (id < MAX_DEVICES && ledger->devices[id] != device)
            id++;
        if (id < MAX_DEVICES && bytes > watch.excesses[id][measure].peak) {
            watch.excesses[id][measure].peak = bytes;
            take_shares(&watch.excesses[id][measure], ledger, id);
        }
    }
}

static void see_every_device(const struct ledger *ledger)
{
    for (size_t id = DEVICE_PINNED + 1; id < MAX_DEVICES; id++) {
        if (ledger->devices[id])
            see_top(ledger, ledger->devices[id]);
    }
}

/* It starts no session, so that a test that uses no device gets no threads of ours. */
static void begin(void *limits)
{
    const struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);

    for (size_t id = 0; id < MAX_DEVICES; id++) {
        for (enum measure measure = 0; ledger->devices[id] && measure < MEASURES; measure++)
            watch.excesses[id][measure].at_start = ledger->devices[id]->gauges[measure].current;
    }
    memcpy(watch.limits, limits, sizeof watch.limits);
    device_settle_hook = see_top;
    see_every_device(ledger);
    reporter_unlock(&session.reporter);
}

EXPORT int64_t memtrack_parse_size(const char *text)
{
    uint64_t bytes;

    return parse_size(span_trimmed(text), &bytes) && bytes <= INT64_MAX ? (int64_t)bytes : -1;
}

EXPORT bool memtrack_watch_peaks(uint64_t reserved, uint64_t allocated)
{
    uint64_t limits[MEASURES] = {reserved, allocated};
    int saved = errno;

    if (atomic_exchange(&is_on, true))
        return false;
    holds_check();
    run_on_own_stack(begin, limits);
    errno = saved;
    return true;
}

/* It makes the peak the device's NOW. */
static void write_excess(struct printer *printer, const struct report *report,
                         struct report_device *device, size_t id, enum measure measure)
{
    const struct excess *excess = &watch.excesses[id][measure];
    const char *backend = catalog_name(report->catalog, device->backend);
    uint64_t limit = watch.limits[measure];

    for (size_t i = 0; i < device->accounts.count; i++)
        device->accounts.items[i].at[NOW] =
            i < excess->shares.count ? excess->shares.items[i] : (struct holding){0};
    printer_name(printer, backend ? backend : "device", TEXT_WIDTH / 2);
    printer_format(printer, ":%d peak %s %s is over the limit of %s by %s\n", device->index,
                   measure == RESERVED ? "reserved" : "allocated", format_size(excess->peak).text,
                   format_size(limit).text, format_size(excess->peak - limit).text);
    if (excess->at_start)
        printer_format(printer, "It began at %s.\n", format_size(excess->at_start).text);
    printer_format(printer, "\n");
    if (measure == RESERVED) {
        device->usage = (struct usage){.overhead[NOW] = UNKNOWN};
        breakdown_write_holders(printer, report, device);
        printer_format(printer, "\n");
    }
    breakdown_write_lines(printer, report, device, NOW, MOST_LINES);
    printer_format(printer, "\n");
}

struct verdict {
    enum outcome outcome;
    struct buffer text;
};

static void judge(struct verdict *verdict, struct report *report, struct report_device *device)
{
    for (enum measure measure = 0; device->accounts.count && measure < MEASURES; measure++) {
        size_t id = device->accounts.items[0].key.device;

        if (!watch.excesses[id][measure].peak)
            continue;
        if (verdict->outcome != OVER)
            report_writer_name_frames();
        verdict->outcome = OVER;
        write_excess(&(struct printer){.out = &verdict->text}, report, device, id, measure);
    }
}

static void clear(void)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        for (enum measure measure = 0; measure < MEASURES; measure++)
            vector_free(&watch.excesses[id][measure].shares);
    }
    memset(&watch, 0, sizeof watch);
    is_on = false;
}

static void end(void *argument)
{
    const struct ledger *ledger = reporter_lock(&session.reporter, PRODUCER_TIMEOUT);
    struct verdict *verdict = argument;
    struct printer printer = {.out = &verdict->text};
    struct report report;

    see_every_device(ledger);
    device_settle_hook = NULL;
    report_build(&report, ledger, &session.catalog, &(struct process){0});
    reporter_unlock(&session.reporter);

    verdict->outcome = !report.exact ? INEXACT : report.devices.count ? WITHIN : NO_DEVICE;
    vector_each (device, &report.devices)
        judge(verdict, &report, device);
    if (!report.devices.count)
        printer_format(&printer, "This process has used no device that memtrack tracks.\n");
    if (!report.exact)
        printer_format(&printer, "The totals are inexact.\n");
    for (const char *note = NULL; (note = report_next_note(&report, note));) {
        printer_format(&printer, "note: ");
        printer_paragraph(&printer, note);
    }
    report_free(&report);
    clear();
}

EXPORT int memtrack_watch_end(char *text, size_t size)
{
    struct verdict verdict = {WITHIN, {0}};
    int saved = errno;

    if (is_on)
        run_on_own_stack(end, &verdict);
    if (size) {
        size_t length = verdict.text.length < size ? verdict.text.length : size - 1;

        memcpy(text, buffer_text(&verdict.text), length);
        text[length] = '\0';
    }
    buffer_free(&verdict.text);
    errno = saved;
    return (int)verdict.outcome;
}
