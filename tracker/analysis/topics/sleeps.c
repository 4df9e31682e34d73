/* Keeps the list of sleeps. What stayed held is recorded lazily, as a peak is. */
#include "tracker/analysis/report.h"
#include "tracker/base/sort.h"
#include "tracker/trace/section.h"

enum {
    MOST_HELD_ROWS = 1 << 14
};

static struct sleep *latest(struct sleep_list *list)
{
    return &list->kept[sleeps_kept(list) - 1];
}

static void end_latest(struct sleep_list *list, uint64_t time)
{
    if (!list->count || latest(list)->has_ended)
        return;
    latest(list)->has_ended = true;
    latest(list)->end = time;
}

static void begin(struct sleep_list *list, uint64_t time)
{
    end_latest(list, time);
    if (list->count++ >= MOST_SLEEPS) {
        vector_free(&list->kept[FIRST_SLEEPS].held);
        for (size_t i = FIRST_SLEEPS; i + 1 < MOST_SLEEPS; i++)
            list->kept[i] = list->kept[i + 1];
    }
    *latest(list) = (struct sleep){.number = list->count, .start = time, .overhead = UNKNOWN};
}

static uint64_t paused_at_peak(const struct device *device)
{
    const struct sleeps_books *books = &device->sleeps;

    return device->moments[AT_ALLOCATED_PEAK] > books->clock ? books->paused
                                                             : books->paused_at_peak;
}

static void set_paused(struct device *device, uint64_t bytes)
{
    device->sleeps.paused_at_peak = paused_at_peak(device);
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
    books->is_deeper |= books->paused > latest(&books->list)->paused;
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

    if (books->is_deepening && device->gauges[RESERVED].current < latest(&books->list)->reserved)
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

/* The sums stay right. */
static void merge_small_sites(struct sleep *sleep, size_t most)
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

void sleeps_keep_sites(struct sleeps_view *view, size_t most)
{
    for (size_t i = 0; i < sleeps_kept(&view->list); i++)
        merge_small_sites(&view->list.kept[i], most);
}

static bool record(struct sleep *sleep, const struct ledger *ledger, uint8_t id)
{
    const struct device *device = ledger->devices[id];
    bool complete = true;

    if (device->sleeps.paused > sleep->paused)
        sleep->paused = device->sleeps.paused;
    sleep->reserved = device->gauges[RESERVED].current;
    sleep->overhead = device->managed ? UNKNOWN : device_overhead(device);
    sleep->rounding = known_or_zero(device_rounding(device));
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
    merge_small_sites(sleep, MOST_HELD_SITES);
    return complete;
}

void sleeps_settle(struct ledger *ledger, uint8_t id)
{
    struct device *device = ledger->devices[id];

    if (!device || !device->sleeps.is_deeper)
        return;
    device->sleeps.is_deeper = false;
    ledger->out_of_memory |= !record(latest(&device->sleeps.list), ledger, id);
}

static void free_list(struct sleep_list *list)
{
    for (size_t i = 0; i < MOST_SLEEPS; i++)
        vector_free(&list->kept[i].held);
}

void sleeps_books_free(struct sleeps_books *books)
{
    free_list(&books->list);
    vector_free(&books->spans);
    vector_free(&books->woken);
    table_free(&books->vacated);
}

bool sleeps_copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    const struct sleeps_books *books = &device->sleeps;
    struct sleeps_view *view = &row->sleeps;
    bool complete = true;

    *view = (struct sleeps_view){books->paused, paused_at_peak(device), books->list};
    for (size_t i = 0; i < sleeps_kept(&view->list); i++) {
        struct sleep *copy = &view->list.kept[i];

        copy->held = (__typeof__(copy->held)){0};
        vector_each (held, &books->list.kept[i].held)
            complete &= vector_push(&copy->held, *held);
    }
    return complete && (!books->is_deeper || record(latest(&view->list), ledger, id));
}

void sleeps_view_free(struct sleeps_view *view)
{
    free_list(&view->list);
}

uint64_t sleeps_paused_at(const struct report_device *device, unsigned moment)
{
    return moment == NOW ? device->sleeps.paused : device->sleeps.paused_at_peak;
}

static void wire_held(struct section *section, struct held *held)
{
    WIRE(section, 1, held->reserved);
    WIRE(section, 2, held->allocated);
    WIRE(section, 3, held->blocks);
    WIRE(section, 4, held->stack);
    WIRE(section, 5, held->owner);
    WIRE(section, 6, held->holder);
    WIRE_CHOICE(section, 7, held->class, ACCOUNT_INNER_TENSORS);
    WIRE_CHOICE(section, 8, held->kind, KIND_COUNT - 1);
}

static void wire_sleep(struct section *section, struct sleep *sleep)
{
    WIRE(section, 1, sleep->number);
    WIRE(section, 2, sleep->start);
    WIRE(section, 3, sleep->end);
    WIRE_UP_TO(section, 4, sleep->has_ended, 1);
    WIRE(section, 5, sleep->paused);
    WIRE(section, 6, sleep->reserved);
    WIRE_OR_UNKNOWN(section, 7, sleep->overhead, UINT64_MAX);
    WIRE_VECTOR(section, 8, &sleep->held, MOST_HELD_ROWS, wire_held)
    WIRE(section, 9, sleep->rounding);
}

void sleeps_wire(struct section *section, struct sleeps_view *view)
{
    size_t kept = sleeps_kept(&view->list);

    WIRE(section, 1, view->paused);
    WIRE(section, 2, view->paused_at_peak);
    WIRE(section, 3, view->list.count);
    WIRE_ARRAY(section, 4, view->list.kept, kept, sleeps_kept(&view->list), wire_sleep)
}

void sleeps_visit_stacks(const struct sleeps_view *view, stack_visitor *visit, void *argument)
{
    for (size_t i = 0; i < sleeps_kept(&view->list); i++) {
        vector_each (held, &view->list.kept[i].held)
            visit(argument, held->stack);
    }
}
