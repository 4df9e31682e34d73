/* A table for spreadsheets and data frames, as RFC 4180 has it: a record for each stack, owner,
 * scope and kind. */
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
static void add_cell(struct buffer *record, const char *text, const char *end)
{
    struct buffer line = {0};
    bool starts_cell = true;

    escape_terminal(&line, text, true);
    buffer_add_text(record, "\"");
    for (const char *at = buffer_text(&line); *at; at++) {
        if (starts_cell && starts_formula(at))
            buffer_add_text(record, "'");
        if (*at == '"')
            buffer_add_text(record, "\"");
        buffer_add(record, at, 1);
        starts_cell = *at == ';';
    }
    buffer_format(record, "\"%s", end);
    buffer_free(&line);
}

/* One that is too long loses outer frames. */
static void add_stack(struct buffer *record, const struct catalog *catalog,
                      const struct stack_row *row)
{
    struct buffer stack = {0};
    const char *kept;

    stack_row_fold(&stack, catalog, row);
    kept = buffer_text(&stack);
    if (stack.length > LONGEST_STACK) {
        kept = strchr(kept + stack.length - LONGEST_STACK, ';');
        kept = kept ? kept + 1 : "";
    }
    add_cell(record, kept, "\r\n");
    buffer_free(&stack);
}

static void add_moment(struct buffer *record, const struct stack_table *table)
{
    const struct report *report = table->report;

    if (report->process.rank != RANK_UNKNOWN)
        buffer_format(record, "%" PRId32, report->process.rank);
    if (report->process.end == END_SNAPSHOT)
        buffer_add_text(record, ",,");
    else
        buffer_format(record, ",%" PRId32 ",", report->process.pid);
    add_cell(record, process_place(&report->process), ",");
    add_cell(record, table->device, ",");
    buffer_format(record, "%" PRIu64 ".%06" PRIu64 ",%s,", table->time / SECOND,
                  table->time % SECOND / 1000, report->exact ? "true" : "false");
}

static void write_device(void *out, const struct stack_table *table)
{
    const struct catalog *catalog = table->report->catalog;
    struct buffer record = {0};

    vector_each (row, &table->rows) {
        struct label label;

        if (!row->in_use && !row->reserved && !row->allocations)
            continue;
        label_of(&label, catalog, row->stack, row->owner);
        add_moment(&record, table);
        add_cell(&record, owner_name(catalog, row->owner), ",");
        add_cell(&record, row->kind, ",");
        add_cell(&record, row->scope, ",");
        add_cell(&record, label.what, ",");
        add_cell(&record, label.place, ",");
        buffer_format(&record, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",",
                      row->in_use, row->blocks, row->reserved, row->allocations, row->turnover);
        add_stack(&record, catalog, row);
        output_write(out, &record);
    }
}

static bool write_csv(const struct export_request *request)
{
    fputs(heading, request->out);
    return stack_tables_visit(request, write_device, request->out);
}

const struct export_format csv_format = {
    .name = "csv",
    .write = write_csv,
};
