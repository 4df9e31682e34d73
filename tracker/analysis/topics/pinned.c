#include "tracker/base/json.h"
#include "tracker/base/units.h"
#include "tracker/render/printer.h"
#include "tracker/trace/section.h"

struct pinned_view pinned_share(const struct ledger *ledger, uint8_t device)
{
    struct pinned_view share = {0};

    for (size_t id = 1; id < ledger->accounts.count; id++) {
        const struct account *account = &ledger->accounts.items[id];

        if (account->key.device != DEVICE_PINNED || account->key.scope != device)
            continue;
        share.is_known = true;
        share.current += account->now.bytes[RESERVED];
        share.at_peak += account_holding(ledger, account, AT_RESERVED_PEAK).bytes[RESERVED];
    }
    return share;
}

bool pinned_copy(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id)
{
    (void)device;
    row->pinned = pinned_share(ledger, id);
    return true;
}

void pinned_wire(struct section *section, struct pinned_view *view)
{
    WIRE_UP_TO(section, 1, view->is_known, 1);
    WIRE(section, 2, view->current);
    WIRE(section, 3, view->at_peak);
}

void pinned_write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    (void)report;
    if (!device->pinned.is_known) {
        json_string(json, "pinned", NULL);
        return;
    }
    json_open(json, "pinned", '{', JSON_ONE_LINE);
    json_number(json, "current", device->pinned.current);
    json_number(json, "at_peak", device->pinned.at_peak);
    json_close(json, '}');
}

void pinned_write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    (void)report;
    if (device->pinned.at_peak)
        printer_format(printer, "  Its share of the peak of pinned host memory: %s\n",
                       format_size(device->pinned.at_peak).text);
}

void pinned_books_free(struct pinned_books *books)
{
    (void)books;
}

void pinned_view_free(struct pinned_view *view)
{
    (void)view;
}

void pinned_visit_stacks(const struct pinned_view *view, stack_visitor *visit, void *argument)
{
    (void)view, (void)visit, (void)argument;
}
