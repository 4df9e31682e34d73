#include "tracker/render/sections/holders.h"

#include <string.h>

#include "tracker/analysis/holder_words.h"
#include "tracker/analysis/labels.h"
#include "tracker/base/units.h"
#include "tracker/render/json_values.h"

enum {
    PATH_COLUMN = 18,
    WIDEST_PATH = 36, /* that the others are lined up with */
    ROWS_ON_SCREEN = 5,
    ROWS_IN_FULL = 20
};

static const char *const reasons[SEARCH_REASONS][2] = {
    [SEARCH_AT_FAILURE] = {"failure", "at a failure"},
    [SEARCH_AT_GROWTH] = {"growth", "when growth was found"},
    [SEARCH_ON_REQUEST] = {"request", "on request"},
};

static const char *path_in_words(const struct report *report, const struct holder *holder)
{
    return catalog_name(report->catalog, holder->names.path) ?: "no variable";
}

static void write_contents(struct buffer *text, const struct report *report,
                           const struct holders *holders, const struct holder *holder, bool is_full)
{
    const char *function = catalog_name(report->catalog, holder->names.function);
    struct label label;

    label_of(&label, report->catalog, holder->stack, holder->owner);
    holder_write_tensors(text, report, &holder->names, holder->tensors);
    if (!is_full)
        label_shorten_place(label.place);
    buffer_format(text, ", %s %s", *label.place ? "at" : "by",
                  *label.place ? label.place : label.what);
    if (function && is_full)
        buffer_format(text, "; a variable of %s", function);
    if (holder->names.shared_with)
        buffer_format(text, "; also held by %s",
                      catalog_name(report->catalog, holder->names.shared_with) ?: "another");
    if (holder->names.via == VIA_NATIVE && holders->gone)
        buffer_format(text, "; %s was freed before the search", format_size(holders->gone).text);
}

static void write_row(struct printer *printer, const struct report *report,
                      const struct holders *holders, const struct holder *holder, size_t width)
{
    struct buffer text = {0};

    printer_format(printer, "  %12s    ", format_size(holder->bytes).text);
    printer_colour(printer, holder->names.path ? COLOUR_BOLD : COLOUR_PLAIN);
    printer_name(printer, path_in_words(report, holder), printer_room(printer));
    printer_colour(printer, COLOUR_PLAIN);
    if (printer->column > PATH_COLUMN + width && !printer->style.is_unwrapped)
        printer_format(printer, "\n");
    printer_pad_to(printer, PATH_COLUMN + width);
    printer_format(printer, "  ");
    write_contents(&text, report, holders, holder, printer->style.is_full);
    printer_paragraph(printer, buffer_text(&text));
    buffer_free(&text);
}

static void write_rows(struct printer *printer, const struct report *report,
                       const struct holders *holders, size_t count)
{
    uint64_t rest = 0;
    size_t width = 0;

    count = count + 1 >= holders->rows.count ? holders->rows.count : count;
    printer_format(printer, "\n  What holds the tensors (%s, %s)\n",
                   format_duration(holders->time).text, reasons[holders->reason][1]);
    for (size_t i = 0; i < holders->rows.count; i++) {
        size_t length = strlen(path_in_words(report, &holders->rows.items[i]));

        width = i < count && length > width && length <= WIDEST_PATH ? length : width;
        rest += i < count ? 0 : holders->rows.items[i].bytes;
    }
    for (size_t i = 0; i < count; i++)
        write_row(printer, report, holders, &holders->rows.items[i], width);
    if (rest)
        printer_format(printer, "  %12s    %zu more holders\n", format_size(rest).text,
                       holders->rows.count - count);
}

void holders_write(struct printer *printer, const struct report *report,
                   const struct report_device *device)
{
    const struct holders *holders = &device->holders.found;

    if (holders->reason && holders->rows.count)
        write_rows(printer, report, holders,
                   printer->style.is_full ? ROWS_IN_FULL : ROWS_ON_SCREEN);
}

/* Other searches are told with their findings, and a failure's in full with what was live then. */
static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    enum search_reason reason = device->holders.found.reason;

    if (reason == SEARCH_ON_REQUEST || (printer->style.is_full && reason == SEARCH_AT_GROWTH))
        holders_write(printer, report, device);
}

/* From "float32[16, 128]". */
static void write_shape(struct json *json, const char *shape)
{
    size_t length = shape ? strcspn(shape, "[") : 0;
    char dtype[32] = "";

    if (!shape || !shape[length] || length >= sizeof dtype) {
        json_string(json, "shape", NULL);
        json_string(json, "dtype", NULL);
        return;
    }
    json_open(json, "shape", '[', JSON_ONE_LINE);
    for (const char *at = shape + length; *(at += strcspn(at, "0123456789"));) {
        uint64_t size = 0;

        while (*at >= '0' && *at <= '9')
            size = size * 10 + (uint64_t)(*at++ - '0');
        json_number(json, NULL, size);
    }
    json_close(json, ']');
    json_string(json, "dtype", memcpy(dtype, shape, length));
}

static void write_keys(struct json *json, const struct report *report, const struct holder *holder)
{
    static const char *const vias[VIAS] = {[VIA_NATIVE] = "native",
                                           [VIA_OBJECT] = "object",
                                           [VIA_GRAPH] = "graph",
                                           [VIA_EXCEPTION] = "exception",
                                           [VIA_CYCLE] = "cycle"};
    const struct catalog *catalog = report->catalog;

    json_string(json, "path", catalog_name(catalog, holder->names.path));
    json_string(json, "via", vias[holder->names.via]);
    json_number(json, "bytes", holder->bytes);
    json_number(json, "tensors", holder->tensors);
    json_string(json, "role", role_names[holder->role]);
    json_string(json, "function", catalog_name(catalog, holder->names.function));
    json_string(json, "shared_with", catalog_name(catalog, holder->names.shared_with));
    json_bool(json, "view", holder->names.is_view);
    json_open(json, "largest", '{', JSON_ONE_LINE);
    write_shape(json, catalog_name(catalog, holder->names.shape));
    json_string(json, "path", catalog_name(catalog, holder->names.largest_path));
    json_close(json, '}');
    json_write_stack(json, "frames", catalog, holder->stack);
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    const struct holders *holders = &device->holders.found;

    if (!holders->reason) {
        json_string(json, "holders", NULL);
        json_string(json, "holders_search", NULL);
        return;
    }
    json_open(json, "holders", '[', JSON_LINES);
    vector_each (holder, &holders->rows) {
        json_open(json, NULL, '{', JSON_LINES);
        write_keys(json, report, holder);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "holders_search", '{', JSON_ONE_LINE);
    json_string(json, "reason", reasons[holders->reason][0]);
    json_seconds(json, "time", holders->time);
    json_seconds(json, "seconds", holders->duration);
    json_number(json, "objects", holders->objects);
    json_number(json, "freed", holders->gone);
    json_bool(json, "complete", !holders->is_cut_short);
    json_bool(json, "graphs", !holders->lacks_graphs);
    json_close(json, '}');
}

void holders_write_all_json(struct json *json, const struct report *report)
{
    json_open(json, NULL, '[', JSON_LINES);
    vector_each (device, &report->devices) {
        vector_each (holder, &device->holders.found.rows) {
            json_open(json, NULL, '{', JSON_LINES);
            write_keys(json, report, holder);
            json_string(json, "backend", catalog_name(report->catalog, device->backend));
            json_number_or_null(json, "device", (uint64_t)device->index, device->index >= 0);
            json_close(json, '}');
        }
    }
    json_close(json, ']');
}

const struct report_section holders_section = {.device_text = write_text,
                                               .device_json = write_json};
