#include "tracker/render/sections/heavy_sites.h"

#include "tracker/render/json_values.h"

enum {
    FUNCTION_WIDTH = 28
};

void heavy_sites_write_json(struct json *json, const struct report *report,
                            const struct heavy_sites *sites)
{
    json_open(json, "sites", '[', JSON_LINES);
    for (const struct heavy_site *site = sites->items; site < sites->items + sites->count; site++) {
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "owner", owner_name(report->catalog, site->owner));
        json_number(json, "bytes", site->bytes);
        json_write_stack(json, "frames", report->catalog, site->stack);
        json_close(json, '}');
    }
    json_close(json, ']');
}

struct lines heavy_sites_lines(const struct report *report, const struct heavy_sites *sites)
{
    struct share rows[MOST_HEAVY_SITES];

    for (size_t i = 0; i < sites->count; i++)
        rows[i] = (struct share){sites->items[i].stack, sites->items[i].owner,
                                 .at_moment = sites->items[i].bytes};
    return lines_of_sites(report, &(struct shares){.rows = {.items = rows, .count = sites->count}});
}

void heavy_line_write(struct printer *printer, const struct line *line)
{
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, line->what, FUNCTION_WIDTH);
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "%s", *line->place ? "  " : "");
    printer_name(printer, line->place, printer_room(printer));
}
