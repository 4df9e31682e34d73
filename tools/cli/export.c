/* `memtrack export`: writes traces in a format for another viewer. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command/at_option.h"
#include "tools/cli/command/command.h"
#include "tools/cli/command/suggest.h"
#include "tools/common/fail.h"
#include "tools/export/file.h"
#include "tools/export/formats.h"
#include "tracker/base/units.h"

enum {
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_AT
};

static char format_names[256];

static void list_formats(void)
{
    for (size_t i = 0; export_formats[i]; i++) {
        size_t length = strlen(format_names);

        snprintf(format_names + length, sizeof format_names - length, "%s%s", i ? "|" : "",
                 export_formats[i]->name);
    }
}

static const struct export_format *find_format(const struct arguments *arguments)
{
    const char *name = arguments->values[OPTION_FORMAT];
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; export_formats[i]; i++) {
        if (span_is(span_trimmed(name), export_formats[i]->name))
            return export_formats[i];
        suggestion_offer(&suggestion, export_formats[i]->name);
    }
    if (suggestion.best)
        fail("unknown format '%s'; did you mean '%s'?", name, suggestion.best);
    else
        fail_usage(arguments, "unknown format '%s'; there are %s", name, format_names);
    return NULL;
}

/* A shell leaves the tilde of --output=~/page.html as it is. */
static void add_output_path(struct buffer *path, const char *typed)
{
    const char *home = strncmp(typed, "~/", 2) ? NULL : getenv("HOME");

    buffer_format(path, "%s%s", home ? home : "", home ? typed + 1 : typed);
}

static int run_export(const struct arguments *arguments)
{
    char *const *values = arguments->values;
    struct export_request request = {0};
    const struct export_format *format;
    struct buffer path = {0};
    bool written;

    if (!values[OPTION_FORMAT])
        return fail_usage(arguments, "choose a --format: %s", format_names);
    if (!(format = find_format(arguments)))
        return STATUS_BAD_INPUT;
    if (!values[OPTION_OUTPUT] || !*values[OPTION_OUTPUT])
        return fail_usage(arguments, "name the file to write with -o");
    if (values[OPTION_AT] && !when_parse(&request.when, values[OPTION_AT], arguments))
        return STATUS_BAD_INPUT;
    if (!arguments->count)
        return fail_usage(arguments, "name a trace, or a folder of them");
    written = trace_list_gather(&request.traces, arguments->operands, arguments->count);
    request.when.or_ended = request.traces.count > 1;
    add_output_path(&path, values[OPTION_OUTPUT]);
    written = written && export_to_file(buffer_text(&path), format, &request);
    buffer_free(&path);
    trace_list_free(&request.traces);
    return written ? STATUS_FINE : STATUS_BAD_INPUT;
}

const struct command export_command = {
    .name = "export",
    .usage = "--format FORMAT -o FILE [--at TIME|peak] PATH...",
    .summary = "Write a web page, or a file for another viewer.",
    .details = "PATH is a trace, a PyTorch memory snapshot, or a folder of them. A format that "
               "shows one moment shows the "
               "peak of memory in use, unless --at names another.",
    .options =
        (const struct command_option[]){
            [OPTION_FORMAT] = {"format", "FORMAT", format_names},
            [OPTION_OUTPUT] = {"output", "FILE",
                               "The file to write, or - for standard output. Also -o."},
            [OPTION_AT] = {"at", "TIME",
                           "Show what was live this long after the process started (90, 1.5s, 5m), "
                           "or at its 'peak'."},
            {0},
        },
    .prepare = list_formats,
    .run = run_export,
};
