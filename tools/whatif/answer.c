#include "tools/whatif/answer.h"

#include <string.h>

#include "tracker/base/units.h"
#include "tracker/render/headings.h"

enum {
    NAME_WIDTH = 32,
    MOST_ROWS = MOST_REMEDIES + 2
};

static const char *const method_names[] = {
    [METHOD_RECORDED] = "recorded", [METHOD_REPLAY] = "replay", [METHOD_ESTIMATE] = "estimate"};

static size_t list_rows(const struct answer *answer, struct scenario *rows)
{
    size_t count = 0;

    rows[count++] = scenario_as_recorded(&answer->subject);
    for (size_t i = 0; i < answer->remedies.tried_count; i++)
        rows[count++] = answer->remedies.tried[i];
    if (answer->has_asked)
        rows[count++] = answer->asked;
    return count;
}

static unsigned percent_of(double error)
{
    return (unsigned)(100 * error + 0.5);
}

static const char *verdict_words(const struct subject *subject, const struct scenario *row)
{
    switch (row->verdict) {
    case VERDICT_FITS:
        return row->method == METHOD_RECORDED ? "it did" : "yes";
    case VERDICT_GETS_PAST:
        return subject->ran_out ? "gets past the failure" : "so far";
    case VERDICT_TOO_CLOSE:
        return "too close to tell";
    case VERDICT_NO_CAPACITY:
        return "unknown";
    default:
        return row->method == METHOD_RECORDED ? "no, it ran out" : "no";
    }
}

static void write_row(struct printer *printer, const struct subject *subject,
                      const struct scenario *row)
{
    printer_format(printer, "  ");
    printer_name(printer, row->name, TEXT_WIDTH - 2);
    if (printer->column > 2 + NAME_WIDTH)
        printer_format(printer, "\n");
    printer_pad_to(printer, 2 + NAME_WIDTH);
    printer_format(printer, "%11s %11s   %s", format_size(row->reserved).text,
                   format_size(row->allocated).text, method_names[row->method]);
    if (row->method != METHOD_RECORDED)
        printer_format(printer, ", %u%%", percent_of(row->error));
    printer_pad_to(printer, NAME_WIDTH + 44);
    printer_colour(printer, row->verdict == VERDICT_FITS    ? COLOUR_BOLD
                            : row->verdict == VERDICT_FAILS ? COLOUR_RED
                                                            : COLOUR_PLAIN);
    printer_format(printer, "%s", verdict_words(subject, row));
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "\n");
}

static void write_room(struct printer *printer, const struct answer *answer)
{
    const struct subject *subject = &answer->subject;
    const char *backend = catalog_name(answer->report->catalog, subject->row->backend);

    printer_format(printer, "\n");
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, backend ?: "device", NAME_WIDTH);
    printer_format(printer, ":%d", subject->row->index);
    printer_colour(printer, COLOUR_PLAIN);
    if (!subject->capacity && !subject->most_room)
        printer_format(printer, "  its capacity was not recorded: give --capacity");
    else if (subject->least_room != subject->most_room)
        printer_format(printer, "  %s, less a context of up to %s",
                       format_size(subject->most_room).text,
                       format_size(subject->most_room - subject->least_room).text);
    else
        printer_format(printer, "  room to reserve %s", format_size(subject->most_room).text);
    if (subject->capacity && subject->least_room == subject->most_room)
        printer_format(printer, " of %s", format_size(subject->capacity).text);
    printer_format(printer, "\n  %-*s%11s %11s   %-16s%s\n", NAME_WIDTH,
                   subject->partial ? "peaks, at least" : "peaks", "reserved", "in use",
                   "from, error", "fits");
}

static void describe_limits(struct buffer *text, const struct answer *answer)
{
    const struct subject *subject = &answer->subject;
    const struct recorded *recorded = subject->script->recorded;

    if (subject->partial)
        buffer_format(text,
                      "%s. The part that is missing may need more, so no row can be said to fit. ",
                      subject->partial);
    if (recorded->layout.count)
        buffer_add_text(text, "The recording begins mid-run, so what came before is left out. ");
    if (recorded->lacks_requests)
        buffer_add_text(text, "It has the sizes of blocks, and not those that were asked for. ");
    if (subject->script->tie_rule == TIE_LOWEST)
        buffer_add_text(
            text,
            "Its release of PyTorch goes by the driver's addresses, which can widen the errors. ");
    if (!answer->report->exact)
        buffer_add_text(text, "Its totals are inexact: see its report. ");
    if (subject->unchanged.reserved == subject->row->gauges[RESERVED].peak)
        buffer_add_text(text, "Replayed unchanged, the run reserves what it did, to the byte.");
    else
        buffer_format(text,
                      "Replayed unchanged, the run reserves %s, which is %.1f%% off; the errors "
                      "include that.",
                      format_size(subject->unchanged.reserved).text, 100 * subject->drift);
}

void answer_write_text(const struct answer *answer, struct printer *printer)
{
    struct scenario rows[MOST_ROWS];
    struct buffer limits = {0};

    heading_write_report(printer, answer->report);
    write_room(printer, answer);
    for (size_t i = 0, count = list_rows(answer, rows); i < count; i++)
        write_row(printer, &answer->subject, &rows[i]);
    printer_format(printer, "\n");
    for (size_t i = 0; i < answer->remedies.left_out_count; i++) {
        printer_format(printer, "  Left out, %s: ", answer->remedies.left_out[i].name);
        printer_paragraph(printer, answer->remedies.left_out[i].reason);
    }
    describe_limits(&limits, answer);
    printer_format(printer, "  ");
    printer_paragraph(printer, buffer_text(&limits));
    buffer_free(&limits);
}

static void add_row(struct json *json, const struct scenario *row)
{
    json_open(json, NULL, '{', JSON_ONE_LINE);
    json_string(json, "name", row->name);
    json_number(json, "reserved", row->reserved);
    json_number(json, "allocated", row->allocated);
    if (row->verdict == VERDICT_FITS || row->verdict == VERDICT_FAILS)
        json_bool(json, "fits", row->verdict == VERDICT_FITS);
    else
        json_string(json, "fits", NULL);
    json_string(json, "method", method_names[row->method]);
    json_number(json, "error_percent", percent_of(row->error));
    json_close(json, '}');
}

void answer_add_to_json(const struct answer *answer, struct json *json)
{
    const struct subject *subject = &answer->subject;
    const struct process *process = &answer->report->process;
    struct scenario rows[MOST_ROWS];

    json_open(json, NULL, '{', JSON_LINES);
    json_string(json, "backend", catalog_name(answer->report->catalog, subject->row->backend));
    json_number_or_null(json, "index", (uint64_t)subject->row->index, subject->row->index >= 0);
    json_number_or_null(json, "pid", (uint64_t)process->pid, process->pid);
    json_number_or_null(json, "rank", (uint64_t)process->rank, process->rank != RANK_UNKNOWN);
    json_number_or_null(json, "room", subject->most_room, subject->capacity || subject->most_room);
    json_bool(json, "partial", subject->partial);
    json_open(json, "unchanged", '{', JSON_ONE_LINE);
    json_number(json, "reserved", subject->unchanged.reserved);
    json_number(json, "blocks", subject->unchanged.blocks);
    json_number(json, "placed", subject->unchanged.placed);
    json_close(json, '}');
    json_open(json, "scenarios", '[', JSON_LINES);
    for (size_t i = 0, count = list_rows(answer, rows); i < count; i++)
        add_row(json, &rows[i]);
    json_close(json, ']');
    json_open(json, "left_out", '[', JSON_LINES);
    for (size_t i = 0; i < answer->remedies.left_out_count; i++) {
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", answer->remedies.left_out[i].name);
        json_string(json, "reason", answer->remedies.left_out[i].reason);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}
