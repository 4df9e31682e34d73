#include "tracker/render/metrics.h"

#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"

struct sheet {
    const struct report *report;
    struct buffer *out;
    const char *metric;
};

static void begin_metric(struct sheet *sheet, const char *name, const char *type, const char *help)
{
    sheet->metric = name;
    buffer_format(sheet->out, "# HELP memtrack_%s %s\n# TYPE memtrack_%s %s\n", name, help, name,
                  type);
}

/* A value must be UTF-8, or the collector drops the whole file. */
static void add_label(struct buffer *out, const char *name, const char *value)
{
    struct buffer text = {0};

    escape_terminal(&text, value ? value : "", true);
    buffer_format(out, ",%s=\"", name);
    for (const char *letter = buffer_text(&text); *letter; letter++) {
        if (*letter == '"' || *letter == '\\')
            buffer_add_text(out, "\\");
        buffer_add(out, letter, 1);
    }
    buffer_add_text(out, "\"");
    out->failed |= text.failed;
    buffer_free(&text);
}

/* To Prometheus an empty label is an absent one. */
static void add_number_label(struct buffer *out, const char *name, int32_t value)
{
    buffer_format(out, value < 0 ? ",%s=\"\"" : ",%s=\"%d\"", name, value);
}

/* `device` and the further `label` may be NULL. */
static void add_sample(const struct sheet *sheet, const struct report_device *device,
                       const char *label, const char *label_value, uint64_t value)
{
    const struct report *report = sheet->report;
    struct buffer *out = sheet->out;

    if (value == UNKNOWN)
        return;
    buffer_format(out, "memtrack_%s{pid=\"", sheet->metric);
    buffer_format(out, report->process.end == END_SNAPSHOT ? "\"" : "%d\"", report->process.pid);
    add_label(out, "host", process_place(&report->process));
    add_number_label(out, "rank", report->process.rank);
    if (device) {
        add_label(out, "backend", catalog_name(report->catalog, device->backend));
        add_number_label(out, "device", device->index);
        add_label(out, "uuid", catalog_name(report->catalog, device->uuid));
    }
    if (label)
        add_label(out, label, label_value);
    buffer_format(out, "} %llu\n", (unsigned long long)value);
}

static void write_process_gauge(struct sheet *sheet, const char *name, const char *help,
                                uint64_t value)
{
    begin_metric(sheet, name, "gauge", help);
    add_sample(sheet, NULL, NULL, NULL, value);
}

#define FIELD(member) offsetof(struct report_device, member)

static const struct device_metric {
    const char *name, *type;
    size_t offset;
    const char *help;
} device_metrics[] = {
    {"reserved_bytes", "gauge", FIELD(gauges[RESERVED].current),
     "Device memory asked of the driver and not given back."},
    {"reserved_peak_bytes", "gauge", FIELD(gauges[RESERVED].peak), "The most that was reserved."},
    {"allocated_bytes", "gauge", FIELD(gauges[ALLOCATED].current),
     "The part of reserved that is in use."},
    {"allocated_peak_bytes", "gauge", FIELD(gauges[ALLOCATED].peak), "The most that was in use."},
    {"allocations_total", "counter", FIELD(calls.alloc), "Requests that the driver granted."},
    {"frees_total", "counter", FIELD(calls.free), "Blocks given back to the driver."},
    {"failed_allocations_total", "counter", FIELD(calls.failed),
     "Requests that the driver refused."},
};

static void write_devices(struct sheet *sheet)
{
    const struct report *report = sheet->report;

    for (size_t i = 0; i < COUNT_OF(device_metrics); i++) {
        const struct device_metric *metric = &device_metrics[i];

        begin_metric(sheet, metric->name, metric->type, metric->help);
        vector_each (device, &report->devices)
            add_sample(sheet, device, NULL, NULL,
                       *(const uint64_t *)((const char *)device + metric->offset));
    }
    begin_metric(sheet, "used_bytes", "gauge", "The latest sample of what the driver sees taken.");
    vector_each (device, &report->devices)
        add_sample(sheet, device, "source", device->usage.device_wide ? "device" : "process",
                   device->usage.current);
    begin_metric(sheet, "capacity_bytes", "gauge", "The size of the device's memory.");
    vector_each (device, &report->devices)
        add_sample(sheet, device, NULL, NULL, device->capacity ? device->capacity : UNKNOWN);
}

static void write_owners(struct sheet *sheet)
{
    begin_metric(sheet, "owner_reserved_bytes", "gauge", "Reserved, by the library that asked.");
    vector_each (device, &sheet->report->devices) {
        struct shares owners = shares_of(device, BY_OWNER, NOW);

        vector_each (owner, &owners.rows)
            add_sample(sheet, device, "owner", owner_name(sheet->report->catalog, owner->id),
                       owner->current);
        sheet->out->failed |= owners.failed;
        vector_free(&owners.rows);
    }
}

void report_write_metrics(const struct report *report, struct buffer *out)
{
    struct sheet sheet = {.report = report, .out = out};

    write_devices(&sheet);
    write_owners(&sheet);
    write_process_gauge(&sheet, "pinned_bytes", "Pinned host memory.", report->pinned.current);
    write_process_gauge(&sheet, "exact", "0 when a total may be wrong, else 1.", report->exact);
    write_process_gauge(&sheet, "running", "0 once the process has exited, else 1.",
                        report->process.end == END_RUNNING);
}
