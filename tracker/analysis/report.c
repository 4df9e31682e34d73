#include "tracker/analysis/report.h"

#include <stdio.h>
#include <string.h>

#include "tracker/analysis/views/views.h"

const char *const kind_names[KIND_COUNT] = {
#define X(constant, number, name) [constant] = (name),
    MEMORY_KINDS(X)
#undef X
};

const char *const process_end_names[] = {
    [END_RUNNING] = "running", [END_EXIT] = "exit", [END_KILLED] = "killed",
    [END_SIGNAL] = "signal",   [END_EXEC] = "exec", [END_SNAPSHOT] = "snapshot"};

const char *const step_source_names[STEP_SOURCES] = {[STEPS_MARKED] = "memtrack_step",
                                                     [STEPS_OPTIMIZER] = "optimizer",
                                                     [STEPS_BACKWARD] = "backward"};

const char *report_step_word(const struct report *report, bool plural)
{
    if (report->step_source == STEPS_BACKWARD)
        return plural ? "backward passes" : "backward pass";
    return plural ? "steps" : "step";
}

struct figure report_moment(const struct report *report, uint64_t time)
{
    struct figure entry;

    if (process_has_times(&report->process))
        return format_duration(time);
    snprintf(entry.text, sizeof entry.text, "entry %.25s", format_count(time / 1000).text);
    return entry;
}

void report_add_note(struct report *report, const char *text, bool inexact)
{
    const char *known = NULL;

    while (text && (known = report_next_note(report, known)) && strcmp(known, text) != 0)
        continue;
    if (text && !known)
        buffer_add(&report->notes, text, strlen(text) + 1);
    report->exact &= !inexact;
}

const char *report_next_note(const struct report *report, const char *note)
{
    size_t next = note ? (size_t)(note - report->notes.data) + strlen(note) + 1 : 0;

    return next < report->notes.length ? report->notes.data + next : NULL;
}

static void free_device(struct report_device *device)
{
    vector_free(&device->accounts);
    vector_free(&device->owners);
    vector_free(&device->tensors_at_peak);
    views_free(device);
}

void report_free(struct report *report)
{
    buffer_free(&report->notes);
    vector_each (device, &report->devices)
        free_device(device);
    vector_each (view, &report->failure_views)
        free_device(view);
    vector_free(&report->failure_views);
    vector_free(&report->devices);
    launch_record_free(&report->launch_record);
    vector_free(&report->findings);
}
