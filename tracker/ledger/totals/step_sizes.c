#include "tracker/ledger/totals/step_sizes.h"

/* A measure reads every account, so after the first events it spans as many steps as it must. */
enum {
    FREE_EVENTS = 1 << 16,
    EVENTS_AN_ACCOUNT = 2
};

void step_sizes_raise_top(const struct ledger *ledger, struct device *device)
{
    const struct phases *phases = &ledger->phases;
    struct step_top *top = &device->step_top;
    uint64_t gradients = phases->newborn ? ledger->oom.step_sizes.new_gradients : 0;
    uint64_t allocated = bytes_less(device->gauges[ALLOCATED].current, gradients);
    uint64_t lap = ledger->steps + phases->passes;
    bool has_gradients = phases->survivors > phases->most_survivors / 2;

    /* Where passes add up their gradients, all but the first of a step have them. */
    if (has_gradients && !top->has_gradients)
        *top = (struct step_top){.has_gradients = true};
    if (has_gradients != top->has_gradients || (lap == top->lap && allocated < top->allocated))
        return;
    if (lap != top->lap && top->allocated) {
        top->earlier += top->allocated;
        top->count++;
    }
    top->allocated = allocated;
    top->position = ledger->events;
    top->lap = lap;
    top->gradients = gradients;
}

/* The first two steps make what lasts. */
static void note_record(struct step_records *records, uint64_t top)
{
    bool is_record = ++records->measures > 2 && top > records->highest + records->highest / 100;

    records->recent = (uint16_t)(records->recent << 1 | is_record);
    records->highest = top > records->highest ? top : records->highest;
}

static bool has_top(const struct ledger *ledger)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        if (ledger->devices[id] && ledger->devices[id]->step_top.allocated)
            return true;
    }
    return false;
}

void step_sizes_end_step(struct ledger *ledger)
{
    struct step_sizes *sizes = &ledger->oom.step_sizes;
    bool is_whole;

    sizes->ended = ledger->events;
    if (ledger->events < sizes->due || !vector_reserve(&sizes->accounts, ledger->accounts.count))
        return;
    /* A step that was cut short says nothing of a whole one. Nor does one with no pass, as when
     * steps come to be counted in another way. */
    is_whole = ledger->oom.gave_up <= sizes->measured && has_top(ledger);
    sizes->accounts.count = ledger->accounts.count;
    sizes->measured = ledger->events;
    sizes->due = ledger->events < FREE_EVENTS
                     ? ledger->events + ledger->accounts.count / 16
                     : ledger->events + ledger->accounts.count * EVENTS_AN_ACCOUNT;
    for (size_t id = 0; id < sizes->accounts.count; id++) {
        const struct account *account = &ledger->accounts.items[id];
        struct step_size *size = &sizes->accounts.items[id];
        uint64_t made = account->allocations - size->allocations;

        if (is_whole)
            size->mean = made ? (account->turnover - size->turnover) / made : 0;
        size->turnover = account->turnover;
        size->allocations = account->allocations;
    }
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        struct device *device = ledger->devices[id];

        if (device && is_whole) {
            device->measured_top = device->step_top;
            note_record(&device->step_records, device->step_top.allocated);
        }
        if (device)
            device->step_top = (struct step_top){0};
    }
}
