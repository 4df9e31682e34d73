/* Folded stacks, for flame graphs: "rank 0;cuda:0;owner;outer;inner BYTES". A stack never ends with
 * a number, which flamegraph.pl would take for a second count. */
#include <inttypes.h>

#include "tools/common/output.h"
#include "tools/export/shared/stack_table.h"
#include "tracker/analysis/shares.h"

/* The pid keeps a restarted rank's starts apart, and the host a job's processes without ranks. */
static void add_process(struct buffer *line, const struct process *process)
{
    if (process->end == END_SNAPSHOT) {
        fold_name(line, process_place(process));
        buffer_add_text(line, ";");
        return;
    }
    if (process->rank != RANK_UNKNOWN)
        buffer_format(line, "rank %" PRId32, process->rank);
    else
        fold_name(line, process->host);
    buffer_format(line, " (pid %" PRId32 ");", process->pid);
}

static void write_device(void *out, const struct stack_table *table)
{
    const struct catalog *catalog = table->report->catalog;
    struct buffer line = {0};

    vector_each (row, &table->rows) {
        if (!row->in_use)
            break;
        add_process(&line, &table->report->process);
        fold_name(&line, table->device);
        buffer_add_text(&line, ";");
        fold_name(&line, owner_name(catalog, row->owner));
        buffer_add_text(&line, ";");
        stack_row_fold(&line, catalog, row);
        buffer_format(&line, " %" PRIu64 "\n", row->in_use);
        output_write(out, &line);
    }
}

static bool write_folded(const struct export_request *request)
{
    return stack_tables_visit(request, write_device, request->out);
}

const struct export_format folded_format = {
    .name = "folded",
    .write = write_folded,
};
