/* What the driver takes for itself: used, the overhead with its rounding and causes, and contexts.
 */
#include "tracker/analysis/labels.h"
#include "tracker/base/units.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

enum {
    MOST_CONTEXTS_SHOWN = 2,
    MOST_EXPENSES_SHOWN = 4,
    PARTS_FOR_A_MENTION = 10 /* of the most that was used */
};

static void write_usage(struct json *json, const struct usage *usage)
{
    json_open(json, "used", '{', JSON_ONE_LINE);
    json_write_bytes(json, "current", usage->current);
    json_write_bytes(json, "peak", usage->peak);
    json_string(json, "source", usage->device_wide ? "device" : "process");
    json_close(json, '}');
}

static void write_expense(struct json *json, const struct catalog *catalog,
                          const struct expense *expense)
{
    json_open(json, NULL, '{', JSON_LINES);
    json_string(json, "cause", cause_name(expense->cause, false));
    json_number(json, "bytes", expense_bytes(expense));
    json_number(json, "shared", expense->shared);
    json_open(json, "shared_with", '[', JSON_ONE_LINE);
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        if (expense->shared_with & 1U << cause)
            json_string(json, NULL, cause_name(cause, false));
    }
    json_close(json, ']');
    json_number(json, "made", expense->made);
    json_number_or_null(json, "live", expense->live, cause_has_handles(expense->cause));
    json_write_stack(json, "frames", catalog, expense->stack);
    json_close(json, '}');
}

static void write_contexts(struct json *json, const struct catalog *catalog,
                           const struct report_device *device)
{
    json_open(json, "contexts", '[', JSON_LINES);
    for (uint64_t i = 0; i < device->context_count && i < MOST_CONTEXTS; i++) {
        const struct context_cost *cost = &device->overhead.contexts[i];

        json_open(json, NULL, '{', JSON_LINES);
        json_seconds(json, "time", device->contexts[i].time);
        json_number_or_null(json, "bytes", cost->bytes, cost->is_known);
        json_bool(json, "shared", cost->is_shared);
        json_write_stack(json, "frames", catalog, device->contexts[i].stack);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    write_usage(json, &device->usage);
    json_open(json, "overhead", '{', JSON_ONE_LINE);
    json_write_bytes(json, "current", device->usage.overhead[NOW]);
    json_close(json, '}');
    json_open(json, "rounding", '{', JSON_ONE_LINE);
    json_write_bytes(json, "current", device->usage.rounding[NOW]);
    json_write_bytes(json, "at_peak", device->usage.rounding[AT_RESERVED_PEAK]);
    json_close(json, '}');
    json_open(json, "overhead_causes", '[', JSON_LINES);
    vector_each (expense, &device->overhead.expenses)
        write_expense(json, report->catalog, expense);
    json_close(json, ']');
    write_contexts(json, report->catalog, device);
}

static void print_site(struct printer *printer, const struct catalog *catalog, uint32_t stack)
{
    struct label label;

    label_of(&label, catalog, stack, catalog_stack(catalog, stack)->owner);
    printer_name(printer, label.what, 32);
    printer_format(printer, "  ");
    printer_name(printer, label.place, printer_room(printer));
    printer_format(printer, "\n");
}

static void print_contexts(struct printer *printer, const struct catalog *catalog,
                           const struct report_device *device)
{
    for (uint64_t i = 0; i < device->context_count && i < MOST_CONTEXTS_SHOWN; i++) {
        const struct context_cost *cost = &device->overhead.contexts[i];

        printer_format(printer, "  Context (%s", format_duration(device->contexts[i].time).text);
        if (cost->is_known && !cost->is_shared)
            printer_format(printer, ", %s", format_size(cost->bytes).text);
        printer_format(printer, "): ");
        print_site(printer, catalog, device->contexts[i].stack);
    }
    if (device->context_count > MOST_CONTEXTS_SHOWN)
        printer_format(printer, "  and %s more contexts\n",
                       format_count(device->context_count - MOST_CONTEXTS_SHOWN).text);
}

static void print_expense(struct printer *printer, const struct catalog *catalog,
                          const struct expense *expense)
{
    uint64_t count = cause_has_handles(expense->cause) ? expense->live : expense->made;
    const char *joint = "";

    printer_format(printer, "    %10s  ", format_size(expense_bytes(expense)).text);
    if (expense->cause == CAUSE_OTHER) {
        printer_format(printer, "no call seen: kernels loaded at launch, and their stacks\n");
        return;
    }
    printer_format(printer, "%s %s  ", format_count(count).text,
                   cause_name(expense->cause, count != 1));
    printer_pad_to(printer, 30);
    print_site(printer, catalog, expense->stack);
    if (!expense->shared)
        return;
    printer_pad_to(printer, 16);
    printer_format(printer, "%s of it cannot be told from ", format_size(expense->shared).text);
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        if (!(expense->shared_with & 1U << cause))
            continue;
        printer_format(printer, "%s%s%s", joint, cause == expense->cause ? "other " : "",
                       cause_name(cause, true));
        joint = ", ";
    }
    printer_format(printer, "\n");
}

static void print_expenses(struct printer *printer, const struct catalog *catalog,
                           const struct overhead_view *view)
{
    const struct expense *expenses = view->expenses.items;
    size_t count = view->expenses.count;
    uint64_t rest = 0;

    /* A lone context's line has said it all. */
    if (!count || (count == 1 && expenses->cause == CAUSE_CONTEXT && !expenses->shared))
        return;
    printer_format(printer, "  Overhead at the last sample, by cause:\n");
    for (size_t i = 0; i < count; i++) {
        if (i < MOST_EXPENSES_SHOWN)
            print_expense(printer, catalog, &expenses[i]);
        else
            rest += expense_bytes(&expenses[i]);
    }
    if (rest)
        printer_format(printer, "    %10s  %s more\n", format_size(rest).text,
                       format_count(count - MOST_EXPENSES_SHOWN).text);
}

static void mention_large_expense(struct printer *printer, const struct catalog *catalog,
                                  const struct report_device *device)
{
    vector_each (expense, &device->overhead.expenses) {
        uint64_t count = cause_has_handles(expense->cause) ? expense->live : expense->made;

        if (expense->cause == CAUSE_CONTEXT || expense->cause == CAUSE_OTHER ||
            expense->alone <= device->usage.peak / PARTS_FOR_A_MENTION)
            continue;
        printer_format(printer, "  Overhead of %s %s: about %s  ", format_count(count).text,
                       cause_name(expense->cause, count != 1),
                       format_size(expense_bytes(expense)).text);
        print_site(printer, catalog, expense->stack);
        return;
    }
}

static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    /* Where a context came from matters if it may be a stray one. */
    if (printer->style.is_full || !device->gauges[RESERVED].peak || device->context_count > 1)
        print_contexts(printer, report->catalog, device);
    if (printer->style.is_full)
        print_expenses(printer, report->catalog, &device->overhead);
    else
        mention_large_expense(printer, report->catalog, device);
}

const struct report_section overhead_section = {.device_text = write_text,
                                                .device_json = write_json};
