/* `memtrack export`: picks a format, and replaces the file only once it is whole. */
#include "tools/export/export.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tools/cli/command/command.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"
#include "tools/cli/command/suggest.h"
#include "tracker/base/filenames.h"
#include "tracker/base/units.h"

enum {
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_AT
};

#define FORMAT_NAMES "html|perfetto|pprof|pytorch|folded|csv"

static const struct format {
    const char *name;
    bool (*write)(const struct export_request *request);
} formats[] = {
#define X(name) {#name, name##_export},
    EXPORT_FORMATS(X)
#undef X
};

static const struct format *find_format(const char *name)
{
    struct suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (span_is(span_trimmed(name), formats[i].name))
            return &formats[i];
        suggestion_offer(&suggestion, formats[i].name);
    }
    if (suggestion.best)
        fail("unknown format '%s'; did you mean '%s'?", name, suggestion.best);
    else
        fail_usage(&export_command, "unknown format '%s'; there are " FORMAT_NAMES, name);
    return NULL;
}

static bool is_binary(const struct format *format)
{
    return format->write == pprof_export || format->write == pytorch_export;
}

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

static bool cannot_write(const char *path, int error)
{
    fail("cannot write %s: %s", path, path_error_text(error));
    return false;
}

/* It closes the descriptor, which is minus an error number if it could not be opened. */
static bool write_to(int descriptor, const char *path, const struct format *format,
                     struct export_request *request)
{
    bool written, failed;

    if (descriptor < 0)
        return cannot_write(path, -descriptor);
    if (!(request->out = fdopen(descriptor, "w"))) {
        close(descriptor);
        return cannot_write(path, EBADF);
    }
    if (is_binary(format) && isatty(descriptor)) {
        fclose(request->out);
        fail("the %s format is not text; name a file with -o, or use a pipe", format->name);
        return false;
    }
    written = format->write(request);
    progress_erase();
    /* The cause of an earlier failure has left errno by now, so it is asked for again. */
    if ((failed = ferror(request->out)))
        fputc('\n', request->out);
    errno = EIO;
    if ((fclose(request->out) || failed) && written)
        return cannot_write(path, errno);
    return written;
}

static struct {
    int folder;
    char name[64];
} unfinished;

static void remove_unfinished(void)
{
    if (*unfinished.name)
        unlinkat(unfinished.folder, unfinished.name, 0);
}

static void end_by_signal(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

/* Not named by pid: containers that share a folder share their pids too. */
static int create_unfinished(int folder)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    unfinished.folder = folder;
    snprintf(unfinished.name, sizeof unfinished.name, ".memtrack-export.%lx.%lx", now.tv_sec,
             now.tv_nsec);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (signal(endings[i], end_by_signal) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    }
    at_quick_exit(remove_unfinished); /* or_die's way out */
    return create_private(folder, unfinished.name);
}

static bool replace(const char *path, const struct format *format, struct export_request *request)
{
    int folder = open_folder_above(path), descriptor;
    bool written;

    if (folder < 0)
        return cannot_write(path, -folder);
    descriptor = create_unfinished(folder);
    written = write_to(descriptor, path, format, request);
    if (written && renameat(folder, unfinished.name, folder, basename(path)))
        written = cannot_write(path, errno);
    if (!written && descriptor >= 0)
        remove_unfinished();
    *unfinished.name = '\0';
    close(folder);
    return written;
}

static bool is_trace(const char *path, const struct trace_list *traces)
{
    const char *extension = strrchr(path, '.');
    struct stat output, input;

    if (extension && !strcmp(extension + 1, TRACE_EXTENSION))
        return true;
    if (stat(path, &output) || !S_ISREG(output.st_mode))
        return false;
    for (size_t i = 0; i < traces->count; i++) {
        if (!stat(traces->paths[i], &input) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return true;
    }
    return false;
}

static bool write_file(const char *path, const struct format *format,
                       struct export_request *request)
{
    bool is_dash = !strcmp(path, "-");
    int descriptor = is_dash ? STDOUT_FILENO : named_descriptor(path);
    struct stat status;

    if (is_trace(path, &request->traces)) {
        fail("-o %s names a trace; it is the file to write, and the traces come after it", path);
        return false;
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on a file's size is a failed write */
    if (descriptor >= 0)
        return write_to((descriptor = dup(descriptor)) < 0 ? -errno : descriptor,
                        is_dash ? "to standard output" : path, format, request);
    if (stat(path, &status) || S_ISREG(status.st_mode))
        return replace(path, format, request);
    if (is_own_stream(&status))
        return write_to(open_stream(path, 0), path, format, request);
    return cannot_write(path, S_ISDIR(status.st_mode) ? EISDIR : EACCES);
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
    const struct format *format;
    struct buffer path = {0};
    bool written;

    if (!values[OPTION_FORMAT])
        return fail_usage(&export_command, "choose a --format: " FORMAT_NAMES);
    if (!(format = find_format(values[OPTION_FORMAT])))
        return STATUS_BAD_INPUT;
    if (!values[OPTION_OUTPUT] || !*values[OPTION_OUTPUT])
        return fail_usage(&export_command, "name the file to write with -o");
    if (values[OPTION_AT] && !when_parse(&request.when, values[OPTION_AT], &export_command))
        return STATUS_BAD_INPUT;
    if (!arguments->count)
        return fail_usage(&export_command, "name a trace, or a folder of them");
    written = trace_list_gather(&request.traces, arguments->operands, arguments->count);
    request.when.or_ended = request.traces.count > 1;
    add_output_path(&path, values[OPTION_OUTPUT]);
    written = written && write_file(buffer_text(&path), format, &request);
    buffer_free(&path);
    trace_list_free(&request.traces);
    return written ? STATUS_FINE : STATUS_BAD_INPUT;
}

const struct command export_command = {
    .name = "export",
    .usage = "--format FORMAT -o FILE [--at TIME|peak] PATH...",
    .summary = "Write a web page, or a file for another viewer.",
    .details = "PATH is a trace, or a folder of them. A format that shows one moment shows the "
               "peak of memory in use, unless --at names another.",
    .options =
        (const struct command_option[]){
            [OPTION_FORMAT] = {"format", "FORMAT", FORMAT_NAMES},
            [OPTION_OUTPUT] = {"output", "FILE",
                               "The file to write, or - for standard output. Also -o."},
            [OPTION_AT] = {"at", "TIME",
                           "Show what was live this long after the process started (90, 1.5s, 5m), "
                           "or at its 'peak'."},
            {0},
        },
    .run = run_export,
};
