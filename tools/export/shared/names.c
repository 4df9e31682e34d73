#include "tools/export/shared/names.h"

#include <inttypes.h>
#include <string.h>

#include "tracker/base/escape.h"

void name_device(struct buffer *out, const struct catalog *catalog, const struct report_device *row)
{
    const char *backend = catalog_name(catalog, row->backend);

    buffer_add_text(out, backend ? backend : "device");
    if (row->index >= 0)
        buffer_format(out, ":%" PRId32, row->index);
}

void name_process(struct buffer *out, const struct process *process)
{
    if (process->rank != RANK_UNKNOWN)
        buffer_format(out, "rank %" PRId32 ", ", process->rank);
    buffer_add_text(out, process_place(process));
    if (process->end != END_SNAPSHOT)
        buffer_format(out, ", pid %" PRId32, process->pid);
}

void name_function(struct buffer *out, const struct catalog *catalog, struct frame frame)
{
    const char *function = catalog_name(catalog, frame.function);
    const char *binary = catalog_name(catalog, catalog_binary(catalog, frame.binary).path);

    if (function && *function) {
        escape_terminal(out, function, true);
    } else if (binary || frame.offset) {
        escape_terminal(out, binary ? basename(binary) : "", true);
        buffer_format(out, "+%#" PRIx64, frame.offset);
    } else {
        buffer_add_text(out, frame.file ? "?" : "...");
    }
}
