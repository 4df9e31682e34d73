#include "tracker/ledger/ledger.h"
#include "tracker/ledger/watcher.h"

#define FIRST_SPAN_LENGTH UINT64_C(10000)

void (*device_watcher)(const struct ledger *ledger, const struct device *device);

struct device *device_open(struct ledger *ledger, uint8_t id)
{
    struct device *device = ledger->devices[id];

    if (device)
        return device;
    device = ledger->devices[id] = memory_get(sizeof *device);
    ledger->out_of_memory |= !device;
    if (device) {
        device->usage.current = device->usage.peak = UNKNOWN;
        for (enum moment moment = 0; moment <= NOW; moment++)
            device->usage.overhead[moment] = UNKNOWN;
    }
    return device;
}

void device_free(struct device *device)
{
    if (!device)
        return;
    vector_free(&device->gone_since_peak);
    table_free(&device->pages.filled);
#define X(name) name##_books_free(&device->name);
    TOPICS(X)
#undef X
    memory_put(device, sizeof *device);
}

static void raise_to(uint64_t *highest, uint64_t value)
{
    if (value > *highest)
        *highest = value;
}

static void double_spans(struct timeline *timeline)
{
    for (size_t span = 0; span < TIMELINE_SPANS; span++) {
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            uint64_t value = timeline->highest[span][measure];

            timeline->highest[span][measure] = 0;
            raise_to(&timeline->highest[span / 2][measure], value);
        }
    }
    timeline->span_length *= 2;
    timeline->last /= 2;
}

RARE void device_advance(struct device *device, uint64_t time)
{
    struct timeline *timeline = &device->timeline;

    if (!timeline->span_length)
        timeline->span_length = FIRST_SPAN_LENGTH;
    while (time / timeline->span_length >= TIMELINE_SPANS)
        double_spans(timeline);
    for (;; timeline->last++) {
        for (enum measure measure = 0; measure < MEASURES; measure++) {
            uint64_t current = device->gauges[measure].current;

            if (current >= device->never_mapped_bytes)
                raise_to(&timeline->highest[timeline->last][measure],
                         current - device->never_mapped_bytes);
        }
        if (timeline->last >= time / timeline->span_length)
            break;
    }
    device->span_end = (timeline->last + 1) * timeline->span_length;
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
    if (device_watcher)
        device_watcher(ledger, device);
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
    device->capacity = event->size;
}

void devices_add_context(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);

    if (device && device->context_count++ < MOST_CONTEXTS)
        device->contexts[device->context_count - 1] =
            (struct context_record){ledger->time, event->stack};
    if (event->parent)
        overhead_note_cause(ledger, &(struct event){.device = event->device,
                                                    .space = CAUSE_CONTEXT,
                                                    .address = event->parent,
                                                    .stack = event->stack});
}

static void give_to_moments(struct usage *usage, uint64_t drivers_own)
{
    for (enum moment moment = 0; moment < MOMENTS; moment++) {
        if (usage->awaits_sample[moment] && drivers_own != UNKNOWN)
            usage->overhead[moment] = drivers_own + known_or_zero(usage->rounding[moment]);
        usage->awaits_sample[moment] = false;
    }
}

static void take_overhead(struct device *device, uint64_t overhead)
{
    struct usage *usage = &device->usage;

    device->pages.are_doubted = overhead < device->pages.spare;
    usage->overhead[NOW] = overhead;
    usage->sampled_rounding = known_or_zero(device_rounding(device));
    for (enum moment moment = 0; device->pages.are_doubted && moment < MOMENTS; moment++) {
        if (usage->awaits_sample[moment])
            usage->rounding[moment] = UNKNOWN;
    }
    give_to_moments(usage, usage_drivers_own(usage, NOW));
}

/* The samples so far were of another process. */
static void withdraw_samples(struct device *device)
{
    struct usage *usage = &device->usage;

    usage->current = usage->peak = UNKNOWN;
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        usage->awaits_sample[moment] |= usage->overhead[moment] != UNKNOWN;
    for (enum moment moment = 0; moment <= NOW; moment++)
        usage->overhead[moment] = UNKNOWN;
    device->pages.are_doubted = false;
    overhead_withdraw_samples(&device->overhead);
}

/* What was seen before it was known to be this process's. */
static void add_late_sample(struct usage *usage, uint64_t peak, uint64_t drivers_own)
{
    usage->current = usage->peak = peak;
    usage->device_wide = false;
    give_to_moments(usage, drivers_own ? drivers_own : UNKNOWN);
}

void devices_sample(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);
    bool device_wide = event->flags & FLAG_DEVICE_WIDE;
    struct usage *usage;
    bool is_steady;

    if (device && event->flags & FLAG_FREES)
        withdraw_samples(device);
    if (device && event->flags & FLAG_UNCOUNTED)
        add_late_sample(&device->usage, event->size, event->address);
    if (!device || event->flags & (FLAG_FREES | FLAG_UNCOUNTED))
        return;
    /* `handle` says that a call was half done, so the figure may hold a block that we do not. */
    is_steady = !event->handle && device->overhead.changed + event->lag <= ledger->events;
    usage = &device->usage;
    /* The process's own figure, once had, is not mixed with the whole device's. */
    if (device_wide && usage->peak != UNKNOWN && !usage->device_wide)
        return;
    if (usage->peak == UNKNOWN || usage->device_wide != device_wide || event->size > usage->peak)
        usage->peak = event->size;
    usage->current = event->size;
    usage->device_wide = device_wide;
    if (!event->size)
        usage->overhead[NOW] = 0;
    if (!event->size && is_steady)
        overhead_note_sample(ledger, device, 0);
    /* The difference means something only if reserved stood still while the sample was taken. */
    if (device_wide || device->managed || event->handle ||
        event->size <= device->gauges[RESERVED].current ||
        device->reserved_changed + event->lag > ledger->events)
        return;
    /* One that overlaps a cause is only better than none. */
    if (!is_steady && usage->overhead[NOW] != UNKNOWN)
        return;
    take_overhead(device, event->size - device->gauges[RESERVED].current);
    if (is_steady)
        overhead_note_sample(ledger, device, usage_drivers_own(usage, NOW));
}

void devices_end_context(struct ledger *ledger)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        for (enum moment moment = 0; ledger->devices[id] && moment < MOMENTS; moment++)
            ledger->devices[id]->usage.awaits_sample[moment] &=
                ledger->devices[id]->usage.overhead[moment] == UNKNOWN;
    }
}

void devices_reset_peak(struct ledger *ledger, const struct event *event)
{
    struct device *device = ledger->devices[event->device];

    for (enum measure measure = 0; device && measure < MEASURES; measure++)
        device->gauges[measure].recent_peak = device->gauges[measure].current;
}
