#include "tools/export/export.h"

#include "tools/common/fail.h"
#include "tools/common/output.h"

void export_drain(FILE *out, struct buffer *gathered)
{
    if (gathered->length >= BUFSIZ)
        output_write(out, gathered);
}

void export_tell_doubts(const struct report *report, const char *path)
{
    if (report->exact && report->process.end != END_KILLED)
        return;
    for (const char *note = NULL; (note = report_next_note(report, note));)
        fail("%s: note: %s", path, note);
}
