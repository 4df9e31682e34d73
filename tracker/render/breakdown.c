#include "tracker/render/breakdown.h"

#include <string.h>

#include "tracker/analysis/lines.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/units.h"
#include "tracker/render/roles.h"

enum {
    MOST_SCOPES = 4
};
enum {
    WHAT_COLUMN = 21,
    PLACE_COLUMN = 52
};

void breakdown_write_total(struct printer *printer, uint64_t total, const char *label,
                           const struct report_device *device, enum moment moment)
{
    printer_format(printer, "  %12s  %s\n", format_size(total).text, label);
    if (device->usage.overhead[moment] == UNKNOWN && device->usage.device_wide)
        printer_format(printer, "  %12s  (all processes together took up to %s of the device)\n",
                       "", format_size(device->usage.peak).text);
}

void breakdown_write_setting(struct printer *printer, const struct breakdown_part *part)
{
    if (part->setting)
        printer_format(printer, "  %12s      with %s it is only what is in use\n", "",
                       part->setting);
}

void breakdown_write_paused(struct printer *printer, const struct report_device *device,
                            enum moment moment)
{
    uint64_t paused = sleeps_paused_at(device, moment);

    if (paused)
        printer_format(printer, "  %12s  more in paused tensors, whose memory is unmapped\n",
                       format_size(paused).text);
}

static void write_owners(struct printer *printer, const struct report *report,
                         const struct report_device *device, enum moment moment, bool with_roles)
{
    struct breakdown breakdown;

    breakdown_of(&breakdown, report, device, moment);
    breakdown_write_total(printer, breakdown.total, breakdown.label, device, moment);
    for (size_t i = 0; i < breakdown.count; i++) {
        const struct breakdown_part *part = &breakdown.parts[i];

        printer_format(printer, "  %12s    ", format_size(part->bytes).text);
        printer_name(printer, part->name, 40);
        printer_format(printer, "%s\n", part->remark);
        if (with_roles && part->has_roles)
            roles_write_split(printer, device, moment);
        breakdown_write_setting(printer, part);
    }
}

void breakdown_write_owners(struct printer *printer, const struct report *report,
                            const struct report_device *device, enum moment moment)
{
    write_owners(printer, report, device, moment, true);
    breakdown_write_paused(printer, device, moment);
}

void breakdown_write_holders(struct printer *printer, const struct report *report,
                             const struct report_device *device)
{
    write_owners(printer, report, device, NOW, false);
}

static void write_amount(struct printer *printer, uint64_t bytes, uint64_t whole)
{
    printer_format(printer, "  %12s %3u%%", format_size(bytes).text, percentage(bytes, whole));
    printer_pad_to(printer, WHAT_COLUMN);
}

static void write_line(struct printer *printer, const struct line *line, uint64_t whole,
                       const char *owner)
{
    struct buffer place = {0};
    struct figure blocks = format_count(line->blocks);
    size_t blocks_column = TEXT_WIDTH - strlen(blocks.text) - strlen(" blocks");

    buffer_add_text(&place, line->place);
    if (owner && !strstr(line->place, owner) && strcmp(line->what, owner) != 0)
        buffer_format(&place, " [%s]", owner);
    write_amount(printer, line->bytes, whole);
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, line->what, PLACE_COLUMN - WHAT_COLUMN - 1);
    printer_colour(printer, COLOUR_PLAIN);
    printer_pad_to(printer, PLACE_COLUMN);
    printer_name(printer, buffer_text(&place), printer_room(printer));
    if (printer->column < blocks_column) {
        printer_pad_to(printer, blocks_column);
        printer_colour(printer, COLOUR_FAINT);
        printer_format(printer, "%s block%s", blocks.text, line->blocks == 1 ? "" : "s");
        printer_colour(printer, COLOUR_PLAIN);
    }
    printer_format(printer, "\n");
    buffer_free(&place);
}

void breakdown_write_lines(struct printer *printer, const struct report *report,
                           const struct report_device *device, enum moment moment, size_t most)
{
    struct lines lines = lines_of(report, device, moment);
    uint64_t rest = lines.bytes;
    size_t shown = lines.rows.count <= most ? lines.rows.count : most - 1;

    for (size_t i = 0; i < shown; i++) {
        const struct line *line = &lines.rows.items[i];
        bool stands_out = line->owner != lines.rows.items->owner;

        write_line(printer, line, lines.bytes,
                   stands_out ? owner_name(report->catalog, line->owner) : NULL);
        rest -= line->bytes;
    }
    if (rest) {
        write_amount(printer, rest, lines.bytes);
        printer_format(printer, "%s other lines\n", format_count(lines.rows.count - shown).text);
    }
    lines_free(&lines);
}

void breakdown_write_scopes(struct printer *printer, const struct report *report,
                            const struct report_device *device, enum moment moment)
{
    struct shares scopes = shares_of(device, BY_SCOPE, moment);
    uint64_t whole = shares_total(&scopes);
    bool has_scope = false;

    vector_each (scope, &scopes.rows)
        has_scope |= scope->id && scope->at_moment;
    for (size_t i = 0; has_scope && i < scopes.rows.count && i < MOST_SCOPES; i++) {
        const struct share *scope = &scopes.rows.items[i];
        struct buffer path = {0};

        if (!scope->at_moment)
            break;
        scope_write_path(&path, report->catalog, scope->id);
        printer_format(printer, "%s", i ? "" : "\n");
        write_amount(printer, scope->at_moment, whole);
        printer_format(printer, "%s", scope->id ? "scope " : "");
        printer_name(printer, buffer_text(&path), printer_room(printer));
        printer_format(printer, "\n");
        buffer_free(&path);
    }
    vector_free(&scopes.rows);
}

void breakdown_mention_scopes(struct printer *printer, const struct report *report,
                              const struct report_device *device, enum moment moment)
{
    struct shares scopes = shares_of(device, BY_SCOPE, moment);
    uint64_t least = shares_total(&scopes) / 200;
    struct buffer path = {0};
    size_t shown = 0;

    vector_each (scope, &scopes.rows) {
        if (!scope->id || scope->at_moment <= least)
            continue;
        buffer_truncate(&path, 0);
        scope_write_path(&path, report->catalog, scope->id);
        if (shown++ && printer_room(printer) < strlen(", 1023.9 MiB in scope ") + path.length)
            break;
        printer_format(printer, "%s %s in scope ", shown == 1 ? "  Of that," : ",",
                       format_size(scope->at_moment).text);
        printer_name(printer, buffer_text(&path), printer_room(printer));
    }
    printer_format(printer, "%s", shown ? "\n" : "");
    buffer_free(&path);
    vector_free(&scopes.rows);
}
