/* What each format of `memtrack export` is given. The formats are in tools/cli/export/. */
#ifndef TOOLS_EXPORT_EXPORT_H
#define TOOLS_EXPORT_EXPORT_H

#include <stdio.h>

#include "tools/common/load.h"
#include "tools/common/trace_list.h"

#define EXPORT_FORMATS(X) X(html) X(perfetto) X(pprof) X(pytorch) X(folded) X(csv)

struct export_request {
    struct trace_list traces; /* at least one */
    struct when when;         /* from --at; WHEN_ENDED without it */
    FILE *out;                /* the caller reports a failed write */
};

/* False once it has said why with `fail`. The file is then left as it was. */
#define X(name) bool name##_export(const struct export_request *request);
EXPORT_FORMATS(X)
#undef X

/* Writes and empties what has gathered, once that is worth a write. */
void export_drain(FILE *out, struct buffer *gathered);

/* Prints the notes of an inexact or cut trace, for a format that has no place for them. */
void export_tell_doubts(const struct report *report, const char *path);

#endif
