#include "tools/cli/report.h"

#include <stdlib.h>

#include "tools/cli/command/at_option.h"
#include "tools/cli/command/command.h"
#include "tools/cli/compare/ranks.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"
#include "tracker/base/json.h"
#include "tracker/render/json.h"
#include "tracker/render/launch_addresses.h"
#include "tracker/render/text.h"

enum {
    OPTION_FULL,
    OPTION_JSON,
    OPTION_AT,
    OPTION_LAUNCHES
};

enum {
    SCHEMA = 1
};

struct request {
    struct trace_list traces;
    struct when when;
    FILE *out;
    bool is_full;
    bool is_temporary; /* the traces are about to be removed */
};

static struct printer printer_for(const struct request *request, struct buffer *text)
{
    struct printer printer = output_printer(request->out, text);

    printer.style.is_full = request->is_full || request->when.kind != WHEN_ENDED;
    printer.style.has_trace = !request->is_temporary;
    return printer;
}

/* `json` is NULL for text, and `gpu_use` if it is not wanted. */
static bool write_process(const struct request *request, const char *path, struct json *json,
                          struct gpu_use *gpu_use)
{
    struct buffer text = {0};
    struct loaded loaded;

    if (!load(&loaded, path, request->when, json ? ADD_LINES : ADD_LINES_AND_FUNCTIONS)) {
        fail("%s: %s", path, loaded.error);
        return false;
    }
    if (gpu_use)
        *gpu_use = gpu_use_of(&loaded, path);
    if (json)
        report_add_to_json(&loaded.report, json);
    else
        report_write_text(&loaded.report, printer_for(request, &text).style, &text);
    loaded_free(&loaded);
    progress_erase();
    output_write(request->out, json ? json->out : &text);
    return true;
}

static bool write_processes(const struct request *request, struct json *json)
{
    struct gpu_use *all = or_die(calloc(request->traces.count, sizeof *all));
    size_t count = 0;

    json_open(json, NULL, '{', JSON_LINES);
    json_number(json, "schema", SCHEMA);
    json_open(json, "processes", '[', JSON_LINES);
    for (size_t i = 0; i < request->traces.count && !ferror(request->out); i++)
        count += write_process(request, request->traces.paths[i], json, &all[count]);
    json_close(json, ']');
    oom_neighbours_add_to_json(json, all, count);
    json_close(json, '}');
    output_write(request->out, json->out);
    for (size_t i = 0; i < count; i++)
        gpu_use_free(&all[i]);
    free(all);
    return count == request->traces.count;
}

static bool write_ranks(const struct request *request)
{
    struct buffer text = {0};
    struct printer printer = printer_for(request, &text);
    struct job_totals job;
    bool complete = job_totals_read(&job, &request->traces, request->when, DETAIL_PEAK);

    if (job.count)
        ranks_write(&printer, &job, request->when);
    output_write(request->out, &text);
    for (size_t i = 0; request->is_full && i < job.count; i++) {
        fputc('\n', request->out);
        complete &= write_process(request, job.items[i].path, NULL, NULL);
    }
    job_totals_free(&job);
    return complete;
}

static int report(struct request *request, char *const *paths, size_t count, bool as_json)
{
    struct trace_list *traces = &request->traces;
    struct json json = {.out = &(struct buffer){0}};
    bool complete = trace_list_gather(traces, paths, count);

    if (!traces->count)
        return STATUS_BAD_INPUT;
    request->when.or_ended = traces->count > 1;
    progress_start(trace_list_bytes(traces) * load_passes(request->when));
    /* The shape of the JSON follows what was asked, not what happened to be there. */
    if (as_json && (count > 1 || traces->has_folder))
        complete &= write_processes(request, &json);
    else if (traces->count == 1)
        complete &= write_process(request, *traces->paths, as_json ? &json : NULL, NULL);
    else
        complete &= write_ranks(request);
    trace_list_free(traces);
    return complete ? STATUS_FINE : STATUS_BAD_INPUT;
}

int report_paths(char *const *paths, size_t count, bool is_temporary, FILE *out)
{
    return report(&(struct request){.out = out, .is_temporary = is_temporary}, paths, count, false);
}

static int report_launches(const struct request *request, const char *path, bool with_heading)
{
    struct buffer text = {0};
    struct loaded loaded;

    if (!load(&loaded, path, request->when, ADD_LINES)) {
        fail("%s: %s", path, loaded.error);
        return STATUS_BAD_INPUT;
    }
    if (with_heading)
        buffer_format(&text, "# pid %d\n\n", loaded.report.process.pid);
    if (!loaded.report.launch_record.launches.count)
        fail("%s: no launches were recorded; run the job with MEMTRACK_KERNELS set", path);
    launches_write_addresses(&text, &loaded.report);
    loaded_free(&loaded);
    output_write(request->out, &text);
    return STATUS_FINE;
}

static int list_launches(struct request *request, char *const *paths, size_t count)
{
    struct trace_list *traces = &request->traces;
    bool complete = trace_list_gather(traces, paths, count) && traces->count;

    request->when.or_ended = traces->count > 1;
    for (size_t i = 0; i < traces->count; i++)
        complete &= report_launches(request, traces->paths[i], traces->count > 1) == STATUS_FINE;
    trace_list_free(traces);
    return complete ? STATUS_FINE : STATUS_BAD_INPUT;
}

static int run_report(const struct arguments *arguments)
{
    const char *at = arguments->values[OPTION_AT];
    struct request request = {.out = stdout, .is_full = arguments->values[OPTION_FULL]};

    if (at && !when_parse(&request.when, at, arguments))
        return STATUS_BAD_INPUT;
    if (!arguments->count)
        return fail_usage(arguments, "name a trace, or a folder of them");
    if (arguments->values[OPTION_LAUNCHES] && !arguments->values[OPTION_JSON])
        return list_launches(&request, arguments->operands, arguments->count);
    return report(&request, arguments->operands, arguments->count, arguments->values[OPTION_JSON]);
}

const struct command report_command = {
    .name = "report",
    .usage = "[--full] [--json] [--at TIME|peak] [--launches] PATH...",
    .summary = "Show what held the memory in a trace, or compare the ranks in a folder.",
    .details = "PATH is a trace, a PyTorch memory snapshot (.pickle), or a folder that was a job's "
               "MEMTRACK_OUTPUT. The job may have "
               "ended, been killed, or still be running.",
    .options =
        (const struct command_option[]){
            [OPTION_FULL] = {"full", NULL,
                             "Print every finding and table, in place of one screen."},
            [OPTION_JSON] = {"json", NULL,
                             "Print JSON. A folder or several paths give a list of processes."},
            [OPTION_AT] = {"at", "TIME",
                           "Show what was live this long after the process started (90, 1.5s, 5m), "
                           "or at the 'peak' of memory in use."},
            [OPTION_LAUNCHES] =
                {"launches", NULL,
                 "List the last step's launches and their buffers. The JSON always has them."},
            {0},
        },
    .run = run_report,
};
