#include "tracker/render/sections/budget.h"

#include "tracker/base/units.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/heavy_sites.h"

enum {
    LINE_COLUMN = 38,
    LEAST_SHOWN = 1 << 20
};

static const struct {
    const char *key, *words;
} names[BUDGET_PARTS] = {
    [BUDGET_WEIGHTS] = {"weights", "weights"},
    [BUDGET_KV_CACHE] = {"kv_cache", "kv_cache"},
    [BUDGET_TEMPORARIES] = {"temporaries", "peak temporaries"},
    [BUDGET_ACTIVATIONS] = {"activations", "activations"},
    [BUDGET_UNKNOWN] = {"unknown", "other tensors"},
    [BUDGET_GRAPHS] = {"graphs", "graphs"},
    [BUDGET_LIBRARIES] = {"libraries", "libraries"},
    [BUDGET_CONTEXT] = {"context", "context and kernels"},
};

const char *budget_part_key(enum budget_part part)
{
    return names[part].key;
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    const struct budget_view *view = &device->budget;

    if (!device_has_budget(device)) {
        json_write_bytes(json, "budget", UNKNOWN);
        return;
    }
    json_open(json, "budget", '{', JSON_LINES);
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++) {
        bool is_known = part != BUDGET_CONTEXT || view->knows_context;

        json_open(json, names[part].key, '{', JSON_LINES);
        json_write_bytes(json, "bytes", is_known ? view->rows[part].bytes : UNKNOWN);
        heavy_sites_write_json(json, report, &view->rows[part].sites);
        json_close(json, '}');
    }
    json_write_bytes(json, "room", budget_room(device));
    json_write_bytes(json, "short_by", budget_shortfall(device));
    json_close(json, '}');
}

static void write_row(struct printer *printer, const struct report *report, const char *words,
                      const struct budget_row *row)
{
    struct lines lines;

    if (row->bytes < LEAST_SHOWN)
        return;
    lines = heavy_sites_lines(report, &row->sites);
    printer_format(printer, "  %12s    %s", format_size(row->bytes).text, words);
    if (lines.rows.count) {
        printer_pad_to(printer, LINE_COLUMN);
        heavy_line_write(printer, lines.rows.items);
    }
    printer_format(printer, "\n");
    lines_free(&lines);
}

void budget_write(struct printer *printer, const struct report *report,
                  const struct report_device *device)
{
    uint64_t room = budget_room(device), shortfall = budget_shortfall(device);

    printer_format(printer, "\n  Budget, with each part at its highest; roles are inferred\n");
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++)
        write_row(printer, report, names[part].words, &device->budget.rows[part]);
    write_row(printer, report, "other processes",
              &(struct budget_row){.bytes = device->usage.others});
    if (room != UNKNOWN && shortfall)
        printer_format(printer, "  %12s  short: together these do not fit in %s\n",
                       format_size(shortfall).text, format_size(device->capacity).text);
    else if (room != UNKNOWN)
        printer_format(printer, "  %12s  room left of %s%s\n", format_size(room).text,
                       format_size(device->capacity).text,
                       device->budget.knows_context ? ""
                                                    : ", less what the context and kernels take");
}

static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    if (!printer->style.is_full || !device_has_budget(device))
        return;
    budget_write(printer, report, device);
    printer_format(printer, "\n");
}

const struct report_section budget_section = {.device_text = write_text, .device_json = write_json};
