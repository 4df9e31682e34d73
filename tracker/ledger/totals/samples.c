#include "tracker/ledger/totals/samples.h"

#include "tracker/ledger/totals/devices.h"
#include "tracker/ledger/totals/overhead.h"

void samples_add_context(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);

    if (device && device->context_count++ < MOST_CONTEXTS)
        device->contexts[device->context_count - 1] =
            (struct context_record){ledger->time, event->stack};
    if (event->group)
        overhead_note_cause(ledger, &(struct event){.device = event->device,
                                                    .cause = CAUSE_CONTEXT,
                                                    .object = event->group,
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
    usage->others_are_known = false;
    usage->others = 0;
    device->first_sample = (struct first_sample){0};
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

void samples_add(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);
    bool device_wide = event->flags & FLAG_DEVICE_WIDE;
    struct usage *usage;
    bool is_steady;

    if (device && event->flags & FLAG_WITHDRAWS)
        withdraw_samples(device);
    if (device && event->flags & FLAG_EARLIER)
        add_late_sample(&device->usage, event->size, event->earlier_overhead);
    if (!device || event->flags & (FLAG_WITHDRAWS | FLAG_EARLIER))
        return;
    is_steady = !event->call_was_running && device->overhead.changed + event->lag <= ledger->events;
    usage = &device->usage;
    usage->others_are_known |= event->others != 0;
    if (event->others > usage->others)
        usage->others = event->others - 1;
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
    if (device_wide || device->managed || event->call_was_running ||
        event->size <= device->gauges[RESERVED].current ||
        device->reserved_changed + event->lag > ledger->events)
        return;
    /* One that overlaps a cause is only better than none. */
    if (!is_steady && usage->overhead[NOW] != UNKNOWN)
        return;
    take_overhead(device, event->size - device->gauges[RESERVED].current);
    if (!device->first_sample.epoch && is_steady && !device->pages.are_doubted)
        device->first_sample =
            (struct first_sample){device_epoch(device), usage_drivers_own(usage, NOW)};
    if (is_steady)
        overhead_note_sample(ledger, device, usage_drivers_own(usage, NOW));
}

void samples_end_context(struct ledger *ledger)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        for (enum moment moment = 0; ledger->devices[id] && moment < MOMENTS; moment++)
            ledger->devices[id]->usage.awaits_sample[moment] &=
                ledger->devices[id]->usage.overhead[moment] == UNKNOWN;
    }
}
