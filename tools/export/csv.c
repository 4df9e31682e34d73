/* A table for spreadsheets and data frames, as RFC 4180 has it: a row for each holder. */
#include <inttypes.h>
#include <string.h>

#include "tools/common/output.h"
#include "tools/export/shared/stack_table.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"
#include "tracker/base/os.h"

enum {
    LONGEST_STACK = 32000 /* Excel's cells end at 32,767 characters */
};

static const char heading[] = "rank,pid,host,device,time,exact,owner,kind,scope,what,place,"
                              "allocated,blocks,reserved,allocations,turnover,stack\r\n";

/* Some spreadsheets drop spaces first, or take the full-width signs too. Tabs and line ends have
 * been escaped. */
static bool starts_formula(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};

    text += strspn(text, " \"");
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (!strncmp(text, signs[i], strlen(signs[i])))
            return true;
    }
    return false;
}

/* Where the separator of lists is a semicolon, a spreadsheet starts a cell after each one. */
static void add_cell(struct buffer *row, const char *text, const char *end)
{
    struct buffer line = {0};
    bool starts_cell = true;

    escape_terminal(&line, text, true);
    buffer_add_text(row, "\"");
    for (const char *at = buffer_text(&line); *at; at++) {
        if (starts_cell && starts_formula(at))
            buffer_add_text(row, "'");
        if (*at == '"')
            buffer_add_text(row, "\"");
        buffer_add(row, at, 1);
        starts_cell = *at == ';';
    }
    buffer_format(row, "\"%s", end);
    buffer_free(&line);
}

/* One that is too long loses outer frames. */
static void add_stack(struct buffer *row, const struct catalog *catalog,
                      const struct holder *holder)
{
    struct buffer stack = {0};
    const char *kept;

    holder_add_stack(&stack, catalog, holder);
    kept = buffer_text(&stack);
    if (stack.length > LONGEST_STACK) {
        kept = strchr(kept + stack.length - LONGEST_STACK, ';');
        kept = kept ? kept + 1 : "";
    }
    add_cell(row, kept, "\r\n");
    buffer_free(&stack);
}

static void add_moment(struct buffer *row, const struct holders *holders)
{
    const struct report *report = holders->report;

    if (report->process.rank != RANK_UNKNOWN)
        buffer_format(row, "%" PRId32, report->process.rank);
    buffer_format(row, ",%" PRId32 ",", report->process.pid);
    add_cell(row, report->process.host, ",");
    add_cell(row, holders->device, ",");
    buffer_format(row, "%" PRIu64 ".%06" PRIu64 ",%s,", holders->time / SECOND,
                  holders->time % SECOND / 1000, report->exact ? "true" : "false");
}

static void write_device(void *out, const struct holders *holders)
{
    const struct catalog *catalog = holders->report->catalog;
    struct buffer row = {0};

    vector_each (holder, &holders->rows) {
        struct label label;

        if (!holder->in_use && !holder->reserved && !holder->allocations)
            continue;
        label_of(&label, catalog, holder->stack, holder->owner);
        add_moment(&row, holders);
        add_cell(&row, owner_name(catalog, holder->owner), ",");
        add_cell(&row, holder->kind, ",");
        add_cell(&row, holder->scope, ",");
        add_cell(&row, label.what, ",");
        add_cell(&row, label.place, ",");
        buffer_format(&row, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",",
                      holder->in_use, holder->blocks, holder->reserved, holder->allocations,
                      holder->turnover);
        add_stack(&row, catalog, holder);
        output_write(out, &row);
    }
}

static bool write_csv(const struct export_request *request)
{
    fputs(heading, request->out);
    return holders_visit(request, write_device, request->out);
}

const struct export_format csv_format = {
    .name = "csv",
    .write = write_csv,
};
