/* The overhead's causes and the contexts' costs, in a summary. */
#include "tracker/trace/views/storage.h"

enum {
    MOST_EXPENSES = 1 << 20
};

static void wire_expense(struct section *section, struct expense *expense)
{
    WIRE_CHOICE(section, 1, expense->cause, CAUSES - 1);
    WIRE_CHOICE(section, 2, expense->shared_with, (1U << CAUSES) - 1);
    WIRE(section, 3, expense->stack);
    WIRE(section, 4, expense->alone);
    WIRE(section, 5, expense->shared);
    WIRE(section, 6, expense->made);
    WIRE(section, 7, expense->live);
}

static void wire_cost(struct section *section, struct context_cost *cost)
{
    WIRE_UP_TO(section, 1, cost->is_known, 1);
    WIRE_UP_TO(section, 2, cost->is_shared, 1);
    WIRE(section, 3, cost->bytes);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct overhead_view *view = &device->overhead;
    size_t contexts = MOST_CONTEXTS;

    while (contexts && !view->contexts[contexts - 1].is_known)
        contexts--;
    WIRE_VECTOR(section, 1, &view->expenses, MOST_EXPENSES, wire_expense)
    WIRE_ARRAY(section, 2, view->contexts, contexts, MOST_CONTEXTS, wire_cost)
}

static void visit_stacks(const struct report_device *device, stack_visitor *visit, void *argument)
{
    vector_each (expense, &device->overhead.expenses)
        visit(argument, expense->stack);
}

const struct view_storage overhead_storage = {.wire = wire_view, .visit_stacks = visit_stacks};
