/* The sleeps, in a summary. */
#include "tracker/ledger/totals/sleeps.h"
#include "tracker/trace/views/storage.h"

enum {
    MOST_HELD_ROWS = 1 << 14
};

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

static void wire_view(struct section *section, struct report_device *device)
{
    struct sleeps_view *view = &device->sleeps;
    size_t kept = sleeps_kept(&view->list);

    WIRE(section, 1, view->paused);
    WIRE(section, 2, view->paused_at_peak);
    WIRE(section, 3, view->list.count);
    WIRE_ARRAY(section, 4, view->list.kept, kept, sleeps_kept(&view->list), wire_sleep)
}

static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    const struct sleeps_view *view = &device->sleeps;

    for (size_t i = 0; i < sleeps_kept(&view->list); i++) {
        vector_each (held, &view->list.kept[i].held)
            visit(argument, held->stack);
    }
}

static void shrink(struct report_device *device, size_t kept)
{
    for (size_t i = 0; i < sleeps_kept(&device->sleeps.list); i++)
        sleep_merge_small_sites(&device->sleeps.list.kept[i], kept);
}

const struct view_storage sleeps_storage = {wire_view, visit_stacks, shrink};
