#include "tracker/ledger/totals/sleeps.h"

#include "tracker/base/sort.h"
#include "tracker/ledger/totals/devices.h"

static void end_latest(struct sleep_list *list, uint64_t time)
{
    if (!list->count || sleeps_latest(list)->has_ended)
        return;
    sleeps_latest(list)->has_ended = true;
    sleeps_latest(list)->end = time;
}

static void begin(struct sleep_list *list, uint64_t time)
{
    end_latest(list, time);
    if (list->count++ >= MOST_SLEEPS) {
        vector_free(&list->kept[FIRST_SLEEPS].held);
        for (size_t i = FIRST_SLEEPS; i + 1 < MOST_SLEEPS; i++)
            list->kept[i] = list->kept[i + 1];
    }
    *sleeps_latest(list) =
        (struct sleep){.number = list->count, .start = time, .overhead = UNKNOWN};
}

uint64_t sleeps_paused_at_peak(const struct device *device)
{
    const struct sleeps_books *books = &device->sleeps;

    return device->moments[AT_ALLOCATED_PEAK] > books->clock ? books->paused
                                                             : books->paused_at_peak;
}

static void set_paused(struct device *device, uint64_t bytes)
{
    device->sleeps.paused_at_peak = sleeps_paused_at_peak(device);
    device->sleeps.clock = device->clock;
    device->sleeps.paused = bytes;
}

void sleeps_add_paused(const struct ledger *ledger, struct device *device, uint64_t bytes)
{
    struct sleeps_books *books = &device->sleeps;

    if (!books->is_deepening)
        begin(&books->list, ledger->time);
    set_paused(device, books->paused + bytes);
    books->is_deepening = true;
    books->is_deeper |= books->paused > sleeps_latest(&books->list)->paused;
}

void sleeps_take_paused(const struct ledger *ledger, struct device *device, uint64_t bytes)
{
    set_paused(device, device->sleeps.paused - bytes);
    if (device->sleeps.paused)
        return;
    device->sleeps.is_deepening = false;
    end_latest(&device->sleeps.list, ledger->time);
}

void sleeps_note_release(struct device *device)
{
    struct sleeps_books *books = &device->sleeps;

    if (books->is_deepening &&
        device->gauges[RESERVED].current < sleeps_latest(&books->list)->reserved)
        books->is_deeper = true;
}

static int most_in_use_first(const void *first, const void *second)
{
    const struct held *a = first, *b = second;

    return a->allocated != b->allocated ? ORDER(b->allocated, a->allocated)
                                        : ORDER(a->stack, b->stack);
}

static bool are_alike(const struct held *a, const struct held *b)
{
    return a->owner == b->owner && a->holder == b->holder && a->class == b->class &&
           a->kind == b->kind;
}

void sleep_merge_small_sites(struct sleep *sleep, size_t most)
{
    struct held *rows = sleep->held.items;
    size_t kept = 0, count;

    while (kept < most && kept < sleep->held.count && rows[kept].allocated)
        kept++;
    count = kept;
    for (size_t i = kept; i < sleep->held.count; i++) {
        struct held row = rows[i];
        size_t sum = kept;

        while (sum < count && !are_alike(&rows[sum], &row))
            sum++;
        if (sum == count)
            rows[count++] = (struct held){
                .owner = row.owner, .holder = row.holder, .class = row.class, .kind = row.kind};
        rows[sum].reserved += row.reserved;
        rows[sum].allocated += row.allocated;
        rows[sum].blocks += row.allocated ? row.blocks : 0;
    }
    sleep->held.count = count;
}

bool sleep_record(struct sleep *sleep, const struct ledger *ledger, uint8_t id)
{
    const struct device *device = ledger->devices[id];
    bool complete = true;

    if (device->sleeps.paused > sleep->paused)
        sleep->paused = device->sleeps.paused;
    sleep->reserved = device->gauges[RESERVED].current;
    sleep->overhead = device->managed ? UNKNOWN : device_overhead(device);
    sleep->rounding = known_or_zero(device_rounding(device));
    sleep->epoch = device_epoch(device);
    sleep->held.count = 0;
    vector_each (account, &ledger->accounts) {
        const uint64_t *bytes = account->now.bytes;
        uint32_t holder = account->key.holder ? account->key.holder - 1u : account->owner;

        if (account->key.device == id && (bytes[RESERVED] || bytes[ALLOCATED]))
            complete &=
                vector_push(&sleep->held, (struct held){bytes[RESERVED], bytes[ALLOCATED],
                                                        account->now.blocks, account->key.stack,
                                                        ledger->owners.items[account->owner].name,
                                                        ledger->owners.items[holder].name,
                                                        account->key.class, account->key.kind});
    }
    vector_sort(&sleep->held, most_in_use_first);
    sleep_merge_small_sites(sleep, MOST_HELD_SITES);
    return complete;
}

void sleeps_settle(struct ledger *ledger, uint8_t id)
{
    struct device *device = ledger->devices[id];

    if (!device || !device->sleeps.is_deeper)
        return;
    device->sleeps.is_deeper = false;
    ledger->out_of_memory |= !sleep_record(sleeps_latest(&device->sleeps.list), ledger, id);
}

void sleep_list_free(struct sleep_list *list)
{
    for (size_t i = 0; i < MOST_SLEEPS; i++)
        vector_free(&list->kept[i].held);
}

void sleeps_books_free(struct sleeps_books *books)
{
    sleep_list_free(&books->list);
    vector_free(&books->spans);
    vector_free(&books->woken);
    table_free(&books->vacated);
}
