#include "tracker/ledger/totals/devices.h"

#include "tracker/base/inlining.h"
#include "tracker/ledger/totals/driver_pages.h"
#include "tracker/ledger/totals/measurements.h"
#include "tracker/ledger/totals/peaks.h"
#include "tracker/ledger/totals/step_sizes.h"
#include "tracker/ledger/totals/timeline.h"

void (*device_settle_hook)(const struct ledger *ledger, const struct device *device);

struct device *device_open(struct ledger *ledger, uint8_t id)
{
    struct device *device = ledger->devices[id];

    if (device)
        return device;
    device = ledger->devices[id] = memory_get(sizeof *device);
    ledger->out_of_memory |= !device;
    if (device) {
        device->id = id;
        device->usage.current = device->usage.peak = UNKNOWN;
        for (enum moment moment = 0; moment <= NOW; moment++)
            device->usage.overhead[moment] = UNKNOWN;
    }
    return device;
}

RARE void device_advance(const struct ledger *ledger, struct device *device, uint64_t time)
{
    uint64_t own_end = timeline_advance(&device->timeline, device, time);
    uint64_t other_end = measurements_advance(ledger, device, time);

    device->span_end = own_end < other_end ? own_end : other_end;
}

uint64_t device_rounding(const struct device *device)
{
    return device->pages.are_known && !device->pages.are_doubted ? device->pages.spare : UNKNOWN;
}

uint64_t device_overhead(const struct device *device)
{
    if (device->usage.overhead[NOW] == UNKNOWN)
        return UNKNOWN;
    return usage_drivers_own(&device->usage, NOW) + known_or_zero(device_rounding(device));
}

uint64_t device_epoch(const struct device *device)
{
    return device->managed ? UNKNOWN : device->overhead.changed;
}

uint64_t device_nearest_overhead(const struct device *device, uint64_t epoch, uint64_t recorded,
                                 uint64_t rounding)
{
    const struct first_sample *first = &device->first_sample;

    if (recorded == UNKNOWN && epoch && epoch == first->epoch)
        return first->drivers_own + known_or_zero(rounding);
    return epoch == UNKNOWN ? UNKNOWN : recorded;
}

static void take_peak(const struct ledger *ledger, struct device *device, enum measure measure)
{
    struct gauge *gauge = &device->gauges[measure];

    gauge->peak = gauge->current;
    gauge->peak_time = gauge->rise_time;
    gauge->peak_step = ledger->steps;
    if (device->never_mapped)
        raise_to(&gauge->peak_time, device->never_mapped_time);
    device->moments[measure] = ++device->clock;
    device->usage.overhead[measure] = device->managed ? UNKNOWN : device_overhead(device);
    device->usage.rounding[measure] = device_rounding(device);
    device->usage.awaits_sample[measure] = !device->managed;
    if (measure == ALLOCATED) {
        device->peak_position = ledger->events;
        device->gone_since_peak.count = 0;
    }
}

void device_settle(const struct ledger *ledger, struct device *device)
{
    if (!device->has_risen)
        return;
    device->has_risen = false;
    peaks_note_top(ledger, device);
    step_sizes_note_top(ledger, device);
    if (device_settle_hook)
        device_settle_hook(ledger, device);
    if (ledger->measurements)
        measurements_note_top(ledger, device);
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        struct gauge *gauge = &device->gauges[measure];

        raise_to(&device->timeline.highest[device->timeline.last][measure], gauge->current);
        raise_to(&gauge->recent_peak, gauge->current);
        if (gauge_is_above_peak(gauge))
            take_peak(ledger, device, measure);
    }
}

void devices_describe(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);

    if (!device)
        return;
    /* Blocks that came before this were not counted. */
    if (!device->backend && !device->calls.alloc && ledger->catalog)
        device->pages.are_known =
            pages_are_known_for(catalog_name(ledger->catalog, event->backend));
    device->backend = event->backend;
    device->index = (int32_t)event->index;
    device->name = event->name;
    device->uuid = event->uuid;
    device->capacity = event->capacity;
    device->has_tensors |= event->flags & FLAG_FRAMEWORK;
}

void devices_reset_peak(struct ledger *ledger, const struct event *event)
{
    struct device *device = ledger->devices[event->device];

    for (enum measure measure = 0; device && measure < MEASURES; measure++)
        device->gauges[measure].recent_peak = device->gauges[measure].current;
}
