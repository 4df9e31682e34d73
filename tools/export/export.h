/* What an exported format declares, and what it is given. */
#ifndef TOOLS_EXPORT_EXPORT_H
#define TOOLS_EXPORT_EXPORT_H

#include <stdio.h>

#include "tools/common/load.h"
#include "tools/common/trace_list.h"

struct export_request {
    struct trace_list traces; /* at least one */
    struct when when;         /* from --at; WHEN_ENDED without it */
    FILE *out;                /* the caller reports a failed write */
};

/* Each is defined as NAME_format, and listed in formats.c. */
struct export_format {
    const char *name;        /* for --format and --help */
    bool is_binary;          /* so it is kept from a terminal */
    const char *why_no_time; /* set if it refuses a time for --at */
    /* False once it has said why with `fail`. The file is then left as it was. */
    bool (*write)(const struct export_request *request);
};

/* Writes and empties what has gathered, once that is worth a write. */
void export_drain(FILE *out, struct buffer *gathered);

/* Prints the notes of an inexact or cut trace, for a format that has no place for them. */
void export_tell_doubts(const struct report *report, const char *path);

#endif
