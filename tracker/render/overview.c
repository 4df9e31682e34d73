#include "tracker/render/overview.h"

#include <stdio.h>
#include <string.h>

#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"

enum {
    NAME_COLUMN = 18,
    WIDEST_NAME = 24,
    WIDEST_PATH = 36,
    NARROWEST_FUNCTION = 20
};

static size_t at_most(size_t value, size_t most)
{
    return value < most ? value : most;
}

static size_t widest_name(const struct overview_row *row)
{
    return row->is_holder ? WIDEST_PATH : WIDEST_NAME;
}

static void write_heaviest(struct printer *printer, struct label label, uint64_t other_lines,
                           size_t function_width)
{
    char others[64] = "";
    size_t start = printer->column, room, for_place;

    if (other_lines)
        snprintf(others, sizeof others, " and %s other line%s", format_count(other_lines).text,
                 other_lines == 1 ? "" : "s");
    room = printer_room(printer) - strlen(others) - strlen("  ");
    if (strlen(label.what) + strlen(label.place) > room)
        label_shorten_place(label.place);
    for_place = at_most(strlen(label.place), room - NARROWEST_FUNCTION);
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, label.what, room - for_place);
    printer_colour(printer, COLOUR_PLAIN);
    if (*label.place) {
        printer_pad_to(printer, start + at_most(function_width, room - for_place));
        printer_format(printer, "  ");
    }
    printer_name(printer, label.place, printer_room(printer) - strlen(others));
    printer_format(printer, "%s", others);
}

static void write_name(struct printer *printer, const struct overview_row *row)
{
    const char *remark = row->part.remark;

    printer_format(printer, "  %12s    ", format_size(row->part.bytes).text);
    printer_name(printer, row->part.name,
                 at_most(printer_room(printer) - strlen(remark),
                         row->lines ? widest_name(row) - strlen(remark) : TEXT_WIDTH));
    printer_format(printer, "%s", remark);
}

struct widths {
    size_t name, function;
};

static struct widths widths_of(const struct overview *overview)
{
    struct widths widest = {0};

    vector_each (row, &overview->rows) {
        size_t name = strlen(row->part.name) + strlen(row->part.remark);
        size_t function = strlen(row->heaviest.what);

        if (row->lines && name > widest.name)
            widest.name = at_most(name, widest_name(row));
        if (function > widest.function && function <= WIDEST_NAME)
            widest.function = function;
    }
    return widest;
}

void overview_write(struct printer *printer, const struct overview *overview,
                    const struct report_device *device, enum moment moment)
{
    struct widths widths = widths_of(overview);

    breakdown_write_total(printer, overview->total, overview->label, device, moment);
    vector_each (row, &overview->rows) {
        write_name(printer, row);
        if (row->lines) {
            printer_pad_to(printer, NAME_COLUMN + widths.name);
            printer_format(printer, "  ");
            write_heaviest(printer, row->heaviest, row->lines - 1, widths.function);
        }
        printer_format(printer, "\n");
        breakdown_write_setting(printer, &row->part);
    }
    if (overview->rest >= overview->least)
        printer_format(printer, "  %12s    the rest\n", format_size(overview->rest).text);
    breakdown_write_paused(printer, device, moment);
}
