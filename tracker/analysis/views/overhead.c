#include "tracker/analysis/views/overhead.h"

#include <string.h>

#include "tracker/analysis/views/builder.h"
#include "tracker/base/sort.h"

const char *cause_name(enum cause cause, bool plural)
{
    static const char *const names[CAUSES][2] = {
        [CAUSE_OTHER] = {"other", "others"},    [CAUSE_CONTEXT] = {"context", "contexts"},
        [CAUSE_MODULE] = {"module", "modules"}, [CAUSE_LIBRARY] = {"library", "libraries"},
        [CAUSE_KERNEL] = {"kernel", "kernels"}, [CAUSE_GRAPH] = {"graph", "graphs"},
    };

    return names[cause < CAUSES ? cause : CAUSE_OTHER][plural];
}

static int by_bytes(const void *first, const void *second)
{
    const struct expense *a = first, *b = second;

    if (expense_bytes(a) != expense_bytes(b))
        return ORDER(expense_bytes(b), expense_bytes(a));
    return a->cause != b->cause ? ORDER(a->cause, b->cause) : ORDER(a->stack, b->stack);
}

static bool copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    struct overhead_view *view = &row->overhead;

    (void)ledger;
    (void)id;
    memcpy(view->contexts, device->overhead.contexts, sizeof view->contexts);
    vector_each (spender, &device->overhead.spenders) {
        if (expense_bytes(&spender->expense) && !vector_push(&view->expenses, spender->expense))
            return false;
    }
    vector_sort(&view->expenses, by_bytes);
    return true;
}

static void free_view(struct report_device *row)
{
    vector_free(&row->overhead.expenses);
}

const struct view_builder overhead_builder = {copy, free_view};
