#include "tools/export/shared/stack_table.h"

#include <inttypes.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/common/kept_text.h"
#include "tools/common/progress.h"
#include "tools/export/shared/names.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"
#include "tracker/base/sort.h"

static const char *kind_of(const struct account_key *key)
{
    bool is_tensor = key->class == ACCOUNT_TENSORS || key->class == ACCOUNT_INNER_TENSORS;

    return is_tensor ? "tensor" : kind_names[key->kind];
}

static struct stack_row empty_row(const struct catalog *catalog,
                                  const struct report_account *account)
{
    struct stack_row row = {
        .stack = account->key.stack, .owner = account->owner, .kind = kind_of(&account->key)};
    struct buffer scope = {0};

    if (account->key.scope)
        scope_write_path(&scope, catalog, account->key.scope);
    row.scope = text_keep(buffer_text(&scope));
    buffer_free(&scope);
    return row;
}

static int most_in_use_first(const void *first, const void *second)
{
    const struct stack_row *a = first, *b = second;

    if (a->in_use != b->in_use)
        return ORDER(b->in_use, a->in_use);
    if (a->reserved != b->reserved)
        return ORDER(b->reserved, a->reserved);
    return a->stack != b->stack ? ORDER(a->stack, b->stack) : strcmp(a->scope, b->scope);
}

static void gather(struct stack_table *table, const struct report_device *device,
                   enum moment moment)
{
    struct intern seen = {.bytes = 0};

    vector_each (account, &device->accounts) {
        const struct holding *then = &account->at[moment];
        struct stack_row blank = empty_row(table->report->catalog, account), *row;
        uint32_t number = intern_add(&seen, &blank, sizeof blank, SIZE_MAX);
        bool is_there = number && (number <= table->rows.count || vector_push(&table->rows, blank));

        row = or_die(is_there ? &table->rows.items[number - 1] : NULL);
        row->in_use += then->bytes[ALLOCATED];
        row->blocks += then->bytes[ALLOCATED] ? then->blocks : 0;
        row->reserved += then->bytes[RESERVED];
        row->allocations += account->allocations;
        row->turnover += account->turnover;
    }
    intern_free(&seen);
    vector_sort(&table->rows, most_in_use_first);
}

/* Returns whether anything was in use. */
static bool visit_devices(const struct report *report, enum moment moment,
                          stack_table_visitor *visit, void *argument)
{
    bool any = false;

    vector_each (device, &report->devices) {
        struct stack_table table = {.report = report};
        struct buffer name = {0};

        name_device(&name, report->catalog, device);
        table.device = buffer_text(&name);
        table.time = moment == NOW ? report->process.duration : device->gauges[ALLOCATED].peak_time;
        gather(&table, device, moment);
        any |= table.rows.count && table.rows.items->in_use;
        visit(argument, &table);
        vector_free(&table.rows);
        buffer_free(&name);
    }
    return any;
}

bool stack_tables_visit(const struct export_request *request, stack_table_visitor *visit,
                        void *argument)
{
    struct when when = request->when;
    bool complete = true, any = false;

    when.or_summary = when.kind == WHEN_PEAK;
    progress_start(trace_list_bytes(&request->traces) * load_passes(when));
    for (size_t i = 0; i < request->traces.count && !ferror(request->out); i++) {
        const char *path = request->traces.paths[i];
        struct loaded loaded;
        bool at_peaks;

        if (!load(&loaded, path, when, ADD_LINES_AND_FUNCTIONS)) {
            fail("%s: %s", path, loaded.error);
            complete = false;
            continue;
        }
        at_peaks = when.kind == WHEN_ENDED || trace_is_summary(loaded.trace);
        export_tell_doubts(&loaded.report, path);
        progress_erase();
        any |= visit_devices(&loaded.report, at_peaks ? AT_ALLOCATED_PEAK : NOW, visit, argument);
        loaded_free(&loaded);
    }
    if (complete && !any && !ferror(request->out))
        fail("note: no device memory was in use%s", when.kind == WHEN_TIME ? " at that time" : "");
    return complete;
}

struct row_frames stack_row_frames(const struct catalog *catalog, const struct stack_row *row)
{
    const struct stack *stack = catalog_stack(catalog, row->stack);
    uint32_t skipped = stack->vendor_frames < stack->count ? stack->vendor_frames : 0;

    return (struct row_frames){stack->frames + skipped, stack->count - skipped};
}

void fold_name(struct buffer *out, const char *name)
{
    struct buffer line = {0};

    if (!strchr(name, ';')) {
        escape_terminal(out, name, true);
        return;
    }
    for (; *name; name++)
        buffer_add(&line, *name == ';' ? "\\x3b" : name, *name == ';' ? strlen("\\x3b") : 1);
    escape_terminal(out, buffer_text(&line), true);
    buffer_free(&line);
}

static void add_frame(struct buffer *text, const struct catalog *catalog, struct frame frame)
{
    const char *file = catalog_name(catalog, frame.file);
    const char *binary = catalog_name(catalog, catalog_binary(catalog, frame.binary).path);

    name_function(text, catalog, frame);
    if (file)
        buffer_format(text, " (%s:%" PRIu32 ")", basename(file), frame.line);
    else if (binary)
        buffer_format(text, " (%s)", basename(binary));
    else
        buffer_add_text(text, frame.function || frame.offset ? " (?)" : " (frames left out)");
}

void stack_row_fold(struct buffer *out, const struct catalog *catalog, const struct stack_row *row)
{
    struct row_frames frames = stack_row_frames(catalog, row);
    struct buffer text = {0};

    if (!frames.count)
        buffer_add_text(out, "(no stack)");
    while (frames.count--) {
        buffer_truncate(&text, 0);
        add_frame(&text, catalog, catalog_frame(catalog, frames.ids[frames.count]));
        fold_name(out, buffer_text(&text));
        buffer_add_text(out, frames.count ? ";" : "");
    }
    buffer_free(&text);
}
