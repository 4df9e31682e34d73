#include "tools/export/file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tools/common/fail.h"
#include "tools/common/progress.h"
#include "tracker/base/filenames.h"
#include "tracker/trace/format.h"

static bool cannot_write(const char *path, int error)
{
    fail("cannot write %s: %s", path, path_error_text(error));
    return false;
}

static bool can_write(const struct export_format *format, const struct export_request *request)
{
    if (format->is_binary && isatty(fileno(request->out)))
        return !fail("the %s format is not text; name a file with -o, or use a pipe", format->name);
    if (format->why_no_time && request->when.kind == WHEN_TIME)
        return !fail("the %s format takes no time for --at: %s", format->name, format->why_no_time);
    return true;
}

/* It closes the descriptor, which is minus an error number if it could not be opened. */
static bool write_to(int descriptor, const char *path, const struct export_format *format,
                     struct export_request *request)
{
    bool written, failed;

    if (descriptor < 0)
        return cannot_write(path, -descriptor);
    if (!(request->out = fdopen(descriptor, "w"))) {
        close(descriptor);
        return cannot_write(path, EBADF);
    }
    written = can_write(format, request) && format->write(request);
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

static bool replace(const char *path, const struct export_format *format,
                    struct export_request *request)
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

bool export_to_file(const char *path, const struct export_format *format,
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
