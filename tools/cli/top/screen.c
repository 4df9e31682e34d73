#include "tools/cli/top/screen.h"

#include <errno.h>
#include <string.h>

#include "tracker/base/sort.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"

#define FIGURES "%-7s %10s %10s %10s %10s %10s  "

enum {
    DEVICE_COLUMN = 15,
    STATE_COLUMN = 24,
    FRAME_LINES = 5, /* the title, the column names, two before the lines, and the keys */
    PLAIN_LINES = 12
};

struct row {
    const struct watched *watched;
    const struct report_device *device; /* NULL for a trace that cannot be read */
    size_t position;
};

typedef VECTOR(struct row) row_list;

static int by_rank(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    const struct process *p = &a->watched->report.process, *q = &b->watched->report.process;

    if (!a->device != !b->device)
        return a->device ? -1 : 1;
    if (p->rank != q->rank)
        return ORDER((uint32_t)p->rank, (uint32_t)q->rank); /* an unknown rank goes last */
    if (a->watched != b->watched)
        return ORDER(a->watched, b->watched);
    return ORDER(a->position, b->position);
}

static row_list rows_of(const struct watch *watch)
{
    row_list rows = {0};

    vector_each (watched, &watch->traces) {
        if (watched->state == TRACE_BAD)
            (void)vector_push(&rows, (struct row){.watched = watched});
        for (size_t i = 0; i < watched->report.devices.count; i++)
            (void)vector_push(&rows, (struct row){watched, &watched->report.devices.items[i], i});
    }
    vector_sort(&rows, by_rank);
    return rows;
}

static void end_line(struct printer *printer)
{
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "\n");
}

static void write_title(struct printer *printer, const struct watch *watch, bool has_rows)
{
    size_t running = 0;

    vector_each (watched, &watch->traces)
        running += watched->report.devices.count && watched->report.process.end == END_RUNNING;
    printer_colour(printer, COLOUR_BOLD);
    printer_format(printer, "memtrack top: ");
    printer_name(printer, watch->path, 36);
    printer_format(printer, "%s", watch->path_count > 1 ? " ..." : "");
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "  %zu of %zu running\n", running, watch->traces.count);
    if (watch->error == ENOENT)
        printer_format(printer, "Waiting for the folder to be made.\n");
    else if (watch->error)
        printer_format(printer, "Cannot read it: %s\n", strerror(watch->error));
    else if (!has_rows)
        printer_format(printer, "Waiting for a process to use a device.\n");
    if (!has_rows)
        return;
    printer_colour(printer, COLOUR_FAINT);
    printer_format(printer, "  RANK     PID DEVICE   " FIGURES "HOST", "STATE", "RESERVED", "PEAK",
                   "ALLOCATED", "PEAK", "USED");
    end_line(printer);
}

static void write_device_name(struct printer *printer, const struct row *row)
{
    const char *backend = catalog_name(row->watched->report.catalog, row->device->backend);

    printer_name(printer, backend ? backend : "device", 6);
    printer_format(printer, row->device->index < 0 ? ":?" : ":%d", row->device->index);
}

static void write_figures(struct printer *printer, const struct row *row)
{
    static const char *const ends[] = {
        [END_RUNNING] = "running", [END_EXIT] = "exited", [END_KILLED] = "killed",
        [END_SIGNAL] = "signal",   [END_EXEC] = "exec",   [END_SNAPSHOT] = "snapshot"};
    const struct report *report = &row->watched->report;
    const struct gauge *gauges = row->device->gauges;
    const struct usage *usage = &row->device->usage;

    printer_format(printer, report->process.rank == RANK_UNKNOWN ? "   -" : "%4d",
                   report->process.rank);
    printer_format(printer, report->process.end == END_SNAPSHOT ? "       - " : " %7d ",
                   report->process.pid);
    printer_pad_to(printer, DEVICE_COLUMN);
    write_device_name(printer, row);
    printer_format(printer, " ");
    printer_pad_to(printer, STATE_COLUMN);
    printer_format(
        printer, FIGURES, row->watched->state == TRACE_MORE ? "reading" : ends[report->process.end],
        format_size(gauges[RESERVED].current).text, format_size(gauges[RESERVED].peak).text,
        format_size(gauges[ALLOCATED].current).text, format_size(gauges[ALLOCATED].peak).text,
        usage->current == UNKNOWN || usage->device_wide ? "-" : format_size(usage->current).text);
    printer_name(printer, process_place(&report->process), 32);
}

static void write_row(struct printer *printer, const struct row *row, bool selected)
{
    bool inexact = row->device && !row->watched->report.exact;

    printer_colour(printer, selected ? COLOUR_BOLD : row->device ? COLOUR_PLAIN : COLOUR_RED);
    printer_format(printer, "%c%c", selected ? '>' : ' ', inexact ? '!' : ' ');
    if (row->device) {
        write_figures(printer, row);
    } else {
        printer_name(printer, basename(row->watched->path), 36);
        printer_format(printer, ": ");
        printer_name(printer, trace_error(row->watched->trace), 2 * TEXT_WIDTH);
    }
    end_line(printer);
}

static void write_lines(struct printer *printer, const struct row *row, size_t most)
{
    const struct report *report = &row->watched->report;

    if (!row->device || !most)
        return;
    printer_format(printer, "\n%s %s, ",
                   row->device->gauges[ALLOCATED].current ? "In use" : "Nothing in use",
                   report->process.end == END_RUNNING ? "now" : "at the end");
    if (report->process.end != END_SNAPSHOT)
        printer_format(printer, "pid %d, ", report->process.pid);
    write_device_name(printer, row);
    printer_format(printer, "%s\n", report->exact ? "" : " (! these totals may be wrong)");
    breakdown_write_lines(printer, report, row->device, NOW, most);
}

/* The selection stays with its row when others come and go. */
static size_t move_selection(const row_list *rows, struct view *view, long step)
{
    long selected = 0, last = (long)rows->count - 1;

    for (long i = 0; i <= last; i++) {
        if (rows->items[i].watched->serial == view->serial &&
            rows->items[i].position == view->device)
            selected = i;
    }
    if (step) {
        selected += step;
        selected = selected < 0 ? 0 : selected > last ? last : selected;
        view->serial = rows->items[selected].watched->serial;
        view->device = rows->items[selected].position;
    }
    return (size_t)selected;
}

static void scroll_to(struct view *view, size_t selected, size_t shown, size_t count)
{
    if (view->first + shown > count)
        view->first = count - shown;
    if (selected < view->first)
        view->first = selected;
    if (selected >= view->first + shown)
        view->first = selected + 1 - shown;
}

static void write_keys(struct printer *printer, size_t height)
{
    size_t lines = 1;

    for (const char *letter = buffer_text(printer->out); *letter; letter++)
        lines += *letter == '\n';
    for (; lines < height; lines++)
        printer_format(printer, "\n");
    printer_colour(printer, COLOUR_FAINT);
    printer_format(printer, "q quits, arrows select");
}

void top_write(struct buffer *out, const struct watch *watch, struct view *view, long step,
               size_t height)
{
    struct printer *printer = &(struct printer){.out = out, .style = text_style_for(true)};
    row_list rows = rows_of(watch);
    size_t room = height > FRAME_LINES ? height - FRAME_LINES : 1, selected = 0;
    size_t shown = rows.count < room - room / 3 ? rows.count : room - room / 3;

    write_title(printer, watch, rows.count);
    if (rows.count) {
        selected = move_selection(&rows, view, step);
        scroll_to(view, selected, shown, rows.count);
        for (size_t i = view->first; i < view->first + shown; i++)
            write_row(printer, &rows.items[i], i == selected);
        write_lines(printer, &rows.items[selected], room - shown);
    }
    write_keys(printer, height);
    if (shown < rows.count)
        printer_format(printer, "; row %zu of %zu", selected + 1, rows.count);
    printer_colour(printer, COLOUR_PLAIN);
    vector_free(&rows);
}

static uint64_t held_by(const struct row *row)
{
    return row->device ? row->device->gauges[RESERVED].current : 0;
}

void top_write_plain(struct buffer *out, const struct watch *watch)
{
    struct printer *printer = &(struct printer){.out = out, .style = text_style_for(false)};
    row_list rows = rows_of(watch);
    const struct row *heaviest = rows.items;

    write_title(printer, watch, rows.count);
    vector_each (row, &rows)
        heaviest = held_by(row) > held_by(heaviest) ? row : heaviest;
    vector_each (row, &rows)
        write_row(printer, row, row == heaviest);
    if (heaviest)
        write_lines(printer, heaviest, PLAIN_LINES);
    vector_free(&rows);
}
