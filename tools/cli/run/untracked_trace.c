#include "tools/cli/run/untracked_trace.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "tracker/base/filenames.h"
#include "tracker/base/os.h"
#include "tracker/trace/catalog_chunks.h"
#include "tracker/trace/codec.h"
#include "tracker/trace/format.h"
#include "tracker/trace/process_fields.h"

static void add_note(struct buffer *out)
{
    static struct catalog catalog;
    static struct codec codec;
    struct event note = {.type = EVENT_NOTE, .flags = FLAG_INEXACT};
    uint8_t bytes[LONGEST_PACKED_EVENT];
    size_t start;

    codec = (struct codec){0};
    note.name = catalog_add_name(&catalog, "it used a GPU without the library, so none of its "
                                           "memory was counted");
    catalog_chunks_write(out, &catalog, &(struct catalog_cursor){0}, NULL);
    start = chunk_begin(out);
    buffer_add(out, bytes, (size_t)(codec_pack(&codec, &note, bytes) - bytes));
    chunk_end(out, start, CHUNK_EVENTS);
}

void untracked_trace_write(const char *folder, pid_t pid, const char *program)
{
    struct process process = {.pid = pid, .rank = RANK_UNKNOWN};
    struct buffer trace = {0};
    struct utsname system;
    char path[PATH_MAX + 64];
    int above, file;

    process.started = clock_read(CLOCK_REALTIME);
    snprintf(process.host, sizeof process.host, "%s", uname(&system) ? "unknown" : system.nodename);
    snprintf(process.command[0], sizeof process.command[0], "%s", program);
    trace_add_header(&trace);
    trace_add_process(&trace, process, false);
    add_note(&trace);
    process.end = END_EXIT;
    trace_add_process(&trace, process, false);

    snprintf(path, sizeof path, "%s/memtrack.untracked.%d.%llu." TRACE_EXTENSION, folder, pid,
             (unsigned long long)(process.started / SECOND));
    if ((above = open_folder_above(path)) >= 0) {
        if ((file = create_private(above, basename(path))) >= 0) {
            /* A trace that is cut short is not exact either. */
            (void)!write(file, trace.data, trace.length);
            close(file);
        }
        close(above);
    }
    buffer_free(&trace);
}
