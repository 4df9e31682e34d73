#include "tracker/analysis/views/sleeps.h"

#include "tracker/analysis/views/builder.h"
#include "tracker/ledger/totals/devices.h"
#include "tracker/ledger/totals/sleeps.h"

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    const struct sleeps_books *books = &device->sleeps;
    struct sleeps_view *view = &row->sleeps;
    bool complete = true;

    *view = (struct sleeps_view){books->paused, sleeps_paused_at_peak(device), books->list};
    for (size_t i = 0; i < sleeps_kept(&view->list); i++) {
        struct sleep *sleep = &view->list.kept[i];

        sleep->overhead =
            device_nearest_overhead(device, sleep->epoch, sleep->overhead, sleep->rounding);
        sleep->held = (__typeof__(sleep->held)){0};
        vector_each (held, &books->list.kept[i].held)
            complete &= vector_push(&sleep->held, *held);
    }
    return complete && (!books->is_deeper || sleep_record(sleeps_latest(&view->list), ledger, id));
}

static void free_view(struct report_device *row)
{
    sleep_list_free(&row->sleeps.list);
}

const struct view_builder sleeps_builder = {copy, free_view};

uint64_t sleeps_paused_at(const struct report_device *device, unsigned moment)
{
    return moment == NOW ? device->sleeps.paused : device->sleeps.paused_at_peak;
}

bool sleep_as_device(struct report_device *device, const struct sleep *sleep)
{
    bool complete = true;

    *device = (struct report_device){.usage = usage_of_view(sleep->overhead, sleep->rounding)};
    vector_each (held, &sleep->held) {
        struct report_account account = {
            .key = {.stack = held->stack, .kind = held->kind, .class = held->class},
            .owner = held->owner,
            .holder = held->holder,
            .at[NOW] = {{held->reserved, held->allocated}, held->blocks},
        };

        complete &= vector_push(&device->accounts, account);
    }
    return complete;
}

bool sleeps_held_the_same(const struct sleep *a, const struct sleep *b)
{
    for (size_t i = 0; i < a->held.count && i < b->held.count; i++) {
        const struct held *first = &a->held.items[i], *second = &b->held.items[i];

        if (first->stack != second->stack || first->holder != second->holder ||
            first->reserved != second->reserved || first->allocated != second->allocated)
            return false;
    }
    return a->held.count == b->held.count;
}
