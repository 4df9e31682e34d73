/* The web page: the files of tools/html with the traces' data, as JSON, put in. Each trace is read
 * twice: the first pass chooses the instants worth showing, and the second takes down what was live
 * at each. Every part is given a `room`, the bytes of the page that it may fill. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/common/progress.h"
#include "tools/common/threads.h"
#include "tools/common/version.h"
#include "tools/export/export.h"
#include "tools/export/html/page_json.h"
#include "tools/export/html/process.h"
#include "tools/export/html/tensor_roles.h"
#include "tracker/base/sort.h"
#include "tracker/base/units.h"

/* With the page's own files, the rooms stay under the limit. */
enum {
    PAGE_LIMIT = 10 << 20,
    ROOM_FOR_SITES = 3 << 20,
    ROOM_FOR_PROCESSES = 5632 << 10,
    ROOM_FOR_OUTLIER = 512 << 10 /* once for its moments, and once for its sites */
};

/* Made by tools/html/rules.mk. */
extern const unsigned char html_template[], html_style[], html_script[];

struct data {
    struct html_sites sites;
    struct html_process *processes;
    size_t count;
    atomic_size_t next;
};

static void *write_processes(void *argument)
{
    struct data *data = argument;
    struct html_quota quota = {&data->sites, .own_room = data->sites.room_for_each};

    for (size_t i; (i = atomic_fetch_add(&data->next, 1)) < data->count;)
        html_write_process(&data->processes[i], quota, ROOM_FOR_PROCESSES / data->count);
    return NULL;
}

/* Among many, the process that the reader will open gets more than its share. */
static void rewrite_outlier(struct data *data)
{
    struct html_process *outlier = data->processes;

    if (ROOM_FOR_PROCESSES / data->count >= ROOM_FOR_OUTLIER / 2)
        return;
    for (struct html_process *next = outlier; next < data->processes + data->count; next++) {
        if (next->ran_out != outlier->ran_out ? next->ran_out : next->peak > outlier->peak)
            outlier = next;
    }
    html_write_process(outlier, (struct html_quota){&data->sites, .own_room = ROOM_FOR_OUTLIER},
                       ROOM_FOR_OUTLIER);
}

static int by_rank(const void *first, const void *second)
{
    const struct html_process *a = first, *b = second;

    if (a->rank != b->rank)
        return ORDER((uint32_t)a->rank, (uint32_t)b->rank);
    return a->started != b->started ? ORDER(a->started, b->started) : strcmp(a->path, b->path);
}

static void put_data(FILE *out, const struct data *data)
{
    fputs("{\"version\":\"" MEMTRACK_VERSION "\",\n\"frames\":[", out);
    page_json_put(out, &data->sites.frames.text);
    fputs("],\n\"sites\":[", out);
    page_json_put(out, &data->sites.sites.text);
    fputs("],\n\"processes\":[", out);
    for (size_t i = 0; i < data->count; i++) {
        fputs(i ? "," : "", out);
        page_json_put(out, &data->processes[i].text);
    }
    fputs("]}", out);
}

static bool skip(const char **text, const char *mark)
{
    bool is_there = !strncmp(*text, mark, strlen(mark));

    *text += is_there ? strlen(mark) : 0;
    return is_there;
}

static void put_page(FILE *out, const struct data *data)
{
    for (const char *text = (const char *)html_template; *text;) {
        if (skip(&text, "/*STYLE*/"))
            fputs((const char *)html_style, out);
        else if (skip(&text, "/*SCRIPT*/"))
            fputs((const char *)html_script, out);
        else if (skip(&text, "/*DATA*/"))
            put_data(out, data);
        else
            fputc(*text++, out);
    }
}

static bool is_whole(const struct data *data)
{
    bool whole = true;

    for (size_t i = 0; i < data->count; i++) {
        const struct html_process *process = &data->processes[i];

        if (process->failed)
            whole = !fail("%s: %s", process->path, buffer_text(&process->text));
    }
    return whole && !(memory_ran_short() && fail("out of memory"));
}

/* Every device keeps its peak and its breakdown, however little room there is. */
static void warn_if_large(const struct data *data)
{
    size_t size =
        page_json_size(&data->sites.frames.text, 0) + page_json_size(&data->sites.sites.text, 0);

    for (size_t i = 0; i < data->count; i++)
        size += page_json_size(&data->processes[i].text, 0);
    if (size > PAGE_LIMIT)
        fail("these traces make a page of %s, which may open slowly; name fewer for a smaller one",
             format_size(size).text);
}

static bool write_html(const struct export_request *request)
{
    struct data data = {.count = request->traces.count};
    bool whole;

    data.processes = or_die(calloc(data.count, sizeof *data.processes));
    for (size_t i = 0; i < data.count; i++)
        data.processes[i].path = request->traces.paths[i];
    html_sites_start(&data.sites, ROOM_FOR_SITES, data.count);
    tensor_roles_install();
    progress_start(trace_list_bytes(&request->traces) * 2);
    threads_run(write_processes, &data, data.count);
    qsort(data.processes, data.count, sizeof *data.processes, by_rank);
    rewrite_outlier(&data);
    progress_erase();
    if ((whole = is_whole(&data))) {
        warn_if_large(&data);
        put_page(request->out, &data);
    }
    for (size_t i = 0; i < data.count; i++)
        buffer_free(&data.processes[i].text);
    free(data.processes);
    html_sites_free(&data.sites);
    return whole;
}

const struct export_format html_format = {
    .name = "html",
    .why_no_time = "the page opens at the peak, and a click on its timeline shows any other moment",
    .write = write_html,
};
