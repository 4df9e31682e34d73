/* Chooses the windows, and says in words what they hold. */
#include "tools/export/shared/block_history.h"

#include "tools/common/fail.h"
#include "tracker/base/units.h"

static void add_sites_at_peak(struct device_history *device)
{
    const struct gauge *gauge = &device->row->gauges[ALLOCATED];
    struct lifetime lifetime = {
        .address = NAMELESS_ADDRESSES, .end = STILL_LIVE, .begin_time = gauge->peak_time};
    uint64_t reserved = 0;

    vector_each (account, &device->row->accounts) {
        reserved += account->at[AT_ALLOCATED_PEAK].bytes[RESERVED];
        lifetime.size = account->at[AT_ALLOCATED_PEAK].bytes[ALLOCATED];
        lifetime.stack = account->key.stack;
        lifetime.owner = account->owner;
        lifetime.layer = ALLOCATED;
        die_unless(!lifetime.size || vector_push(&device->lifetimes, lifetime));
        lifetime.address += lifetime.size;
    }
    die_unless(!reserved ||
               vector_push(&device->lifetimes, (struct lifetime){.address = NAMELESS_ADDRESSES,
                                                                 .size = reserved,
                                                                 .end = STILL_LIVE,
                                                                 .begin_time = gauge->peak_time}));
}

bool history_open(struct history *history, const char *path, struct when when, uint64_t most_events)
{
    const struct report *report = &history->loaded.report;

    *history = (struct history){0};
    if (!load(&history->loaded, path, when, ADD_LINES_AND_FUNCTIONS))
        return !fail("%s: %s", path, history->loaded.error);
    history->is_summary = trace_is_summary(history->loaded.trace);
    history->events = report->recorded + report->lost;
    vector_each (row, &report->devices) {
        struct device_history device = {.row = row, .to = history->events};
        uint64_t length = most_events / report->devices.count;

        if (history->is_summary) {
            add_sites_at_peak(&device);
        } else if (history->events > most_events) {
            if (when.kind == WHEN_ENDED && row->peak_position + length / 2 < history->events)
                device.to = row->peak_position + length / 2;
            device.to = device.to < length ? length : device.to;
            device.from = device.to - length;
        }
        die_unless(vector_push(&history->devices, device));
    }
    return true;
}

struct device_history *history_device(const struct history *history, const struct device *device)
{
    vector_each (known, &history->devices) {
        if (known->row->backend == device->backend && known->row->index == device->index &&
            known->row->uuid == device->uuid)
            return known;
    }
    return NULL;
}

void history_free(struct history *history)
{
    vector_each (device, &history->devices) {
        vector_free(&device->lifetimes);
        vector_free(&device->refusals);
    }
    vector_free(&history->devices);
    loaded_free(&history->loaded);
}

void history_describe_window(struct buffer *out, const struct history *history,
                             const struct device_history *device)
{
    buffer_format(out, "%s of the %s events, from %s to %s",
                  format_count(device->to - device->from).text, format_count(history->events).text,
                  format_duration(device->from_time).text, format_duration(device->to_time).text);
}
