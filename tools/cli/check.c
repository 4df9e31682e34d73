/* `memtrack check`: a gate that passes only on evidence. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command/command.h"
#include "tools/cli/compare/totals.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/render/breakdown.h"

enum {
    MOST_EXPLAINED = 3,
    MOST_LINES = 6,
    OPTION_FAIL_ON = MEASURES
};

static const struct command_option options[] = {
    [RESERVED] = {"max-reserved", "SIZE",
                  "Fail if a process ever reserved more than this on one device (20GiB, 512M)."},
    [ALLOCATED] = {"max-allocated", "SIZE", "The same for the part of it that was in use."},
    [OPTION_FAIL_ON] = {"fail-on", "KIND,...",
                        "Fail on these kinds of finding (oom,leak), or on any."},
    {0},
};
static const char *const measure_names[] = {[RESERVED] = "reserved", [ALLOCATED] = "allocated"};

struct gate {
    uint64_t limits[MEASURES], highest[MEASURES];
    bool fails_on[FINDING_KIND_COUNT];
    struct printer printer;
    size_t failures, explained;
};

static void start_failure(struct gate *gate, const struct process_totals *process)
{
    gate->failures++;
    printer_colour(&gate->printer, COLOUR_RED);
    printer_format(&gate->printer, "FAIL");
    printer_colour(&gate->printer, COLOUR_PLAIN);
    printer_format(&gate->printer, " %s: ", process_totals_name(process).text);
}

static void check_evidence(struct gate *gate, const struct process_totals *process)
{
    const char *reason = NULL;

    if (process->end == END_KILLED)
        reason = "it was killed or its trace was cut short, so its peak may be missing";
    else if (process->end == END_SIGNAL && !process->has_finished)
        reason = "a signal ended it, so its peak may have been yet to come";
    else if (process->end == END_RUNNING)
        reason = "it is still running, so its peak may be yet to come";
    else if (!process->exact)
        reason = "its totals are inexact";
    else if (!process->device_count && process->end != END_SIGNAL) /* dismissed as it began */
        reason = "its trace holds no device, so nothing was tracked";
    if (!reason)
        return;
    start_failure(gate, process);
    printer_format(&gate->printer, "%s\n", reason);
    if (*process->notes) {
        printer_format(&gate->printer, "  note: ");
        printer_paragraph(&gate->printer, process->notes);
    }
}

/* Reads the trace again, since the totals do not hold this. */
static void explain(struct printer *printer, const struct process_totals *process, size_t device,
                    enum measure measure)
{
    enum moment moment = measure == RESERVED ? AT_RESERVED_PEAK : AT_ALLOCATED_PEAK;
    struct loaded loaded;
    const struct report *report = &loaded.report;

    if (!load(&loaded, process->path, AT_THE_END, ADD_LINES_AND_FUNCTIONS))
        return;
    if (report->devices.count == process->device_count) {
        breakdown_write_owners(printer, report, &report->devices.items[device], moment);
        printer_format(printer, "\n");
        breakdown_write_lines(printer, report, &report->devices.items[device], moment, MOST_LINES);
        printer_format(printer, "\n");
    }
    loaded_free(&loaded);
    progress_erase();
}

static void check_peak(struct gate *gate, const struct process_totals *process, size_t device,
                       enum measure measure)
{
    uint64_t peak = process->devices[device].peak[measure], limit = gate->limits[measure];

    if (peak > gate->highest[measure])
        gate->highest[measure] = peak;
    if (peak <= limit)
        return;
    start_failure(gate, process);
    device_totals_write_name(&gate->printer, &process->devices[device]);
    printer_format(&gate->printer, " peak %s %s is over the limit of %s by %s\n",
                   measure_names[measure], format_size(peak).text, format_size(limit).text,
                   format_size(peak - limit).text);
    if (gate->explained++ < MOST_EXPLAINED)
        explain(&gate->printer, process, device, measure);
}

static void check_findings(struct gate *gate, const struct process_totals *process)
{
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        if (!gate->fails_on[kind] || !process->findings[kind])
            continue;
        start_failure(gate, process);
        printer_format(&gate->printer, "%s\n  ", finding_kind_name(kind));
        printer_paragraph(&gate->printer, process->findings[kind]);
    }
}

static bool choose_kind(struct gate *gate, char *word)
{
    bool found = false;

    for (char *dash = word; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        struct span name = span_trimmed(word);

        if (finding_kind_name(kind) &&
            (span_is(name, finding_kind_name(kind)) || span_is(name, "any")))
            found = gate->fails_on[kind] = true;
    }
    return found;
}

static bool choose_kinds(struct gate *gate, const char *list)
{
    char *words = or_die(strdup(list)), *rest = NULL, *word = strtok_r(words, ",; \"'", &rest);
    bool known = word;

    for (; word && known; word = strtok_r(NULL, ",; \"'", &rest))
        known = choose_kind(gate, word);
    free(words);
    return known;
}

#define X(constant, number, name) #name ", "
static const char kind_list[] = FINDING_KINDS(X) "or any";
#undef X

/* It cannot fail the gate: a folder may hold only one machine's ranks. */
static void warn_of_missing_ranks(struct gate *gate, const struct job_totals *job)
{
    uint64_t missing = 0, first = 0, next = 0;

    for (size_t i = 0; i < job->count && job->items[i].rank != RANK_UNKNOWN; i++) {
        uint64_t rank = (uint64_t)job->items[i].rank;

        first = missing ? first : next;
        missing += rank > next ? rank - next : 0;
        next = rank + 1;
    }
    if (missing)
        printer_format(&gate->printer,
                       "Not checked: %s of the lower ranks left no trace here, first rank %s\n",
                       format_count(missing).text, format_count(first).text);
}

static void write_verdict(struct gate *gate, size_t processes, bool complete)
{
    printer_format(&gate->printer, "%s: %s process%s",
                   !complete        ? "Not all could be read"
                   : gate->failures ? "Failed"
                                    : "Passed",
                   format_count(processes).text, processes == 1 ? "" : "es");
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        printer_format(&gate->printer, ", peak %s %s", measure_names[measure],
                       format_size(gate->highest[measure]).text);
        if (gate->limits[measure] != UINT64_MAX)
            printer_format(&gate->printer, " of %s", format_size(gate->limits[measure]).text);
    }
    printer_format(&gate->printer, "\n");
}

static int run_check(const struct arguments *arguments)
{
    struct buffer text = {0};
    struct gate gate = {.limits = {UINT64_MAX, UINT64_MAX},
                        .printer = output_printer(stdout, &text)};
    const char *kinds = arguments->values[OPTION_FAIL_ON];
    struct trace_list traces = {0};
    struct job_totals job;
    bool complete;

    for (enum measure measure = 0; measure < MEASURES; measure++) {
        const char *value = arguments->values[measure];

        if (value && !parse_size(span_trimmed(value), &gate.limits[measure]))
            return fail_usage(arguments, "--%s '%s' is not a size such as 20GiB or 512M",
                              options[measure].name, value);
    }
    if (kinds && !choose_kinds(&gate, kinds))
        return fail_usage(arguments, "--fail-on '%s': expected a list of %s", kinds, kind_list);
    if (!arguments->count)
        return fail_usage(arguments, "name a trace, or a folder of them");
    complete = trace_list_gather(&traces, arguments->operands, arguments->count);
    complete &= job_totals_read(&job, &traces, AT_THE_END, DETAIL_TOTALS);
    for (const struct process_totals *at = job.items; at < job.items + job.count; at++) {
        check_evidence(&gate, at);
        check_findings(&gate, at);
        for (size_t device = 0; device < at->device_count; device++) {
            check_peak(&gate, at, device, RESERVED);
            check_peak(&gate, at, device, ALLOCATED);
        }
    }
    if (job.count && !gate.failures && !gate.highest[RESERVED]) {
        start_failure(&gate, job.items);
        printer_format(&gate.printer,
                       "no process reserved any device memory, so nothing was checked\n");
    }
    if (traces.has_folder || arguments->count > 1)
        warn_of_missing_ranks(&gate, &job);
    if (job.count)
        write_verdict(&gate, job.count, complete);
    output_write(stdout, &text);
    job_totals_free(&job);
    trace_list_free(&traces);
    return !complete ? STATUS_BAD_INPUT : gate.failures ? STATUS_CHECK_FAILED : STATUS_FINE;
}

const struct command check_command = {
    .name = "check",
    .usage = "[--max-reserved SIZE] [--max-allocated SIZE] [--fail-on KIND,...] PATH...",
    .summary = "Fail if a run's peaks are over a limit: a gate for CI.",
    .details = "PATH is a trace, a PyTorch memory snapshot, or a folder of them. It also fails "
               "where a trace is inexact, was cut short, is still being written or "
               "holds no device. The status is 0 for a pass, 1 for a failure and 2 for bad input.",
    .options = options,
    .run = run_check,
};
