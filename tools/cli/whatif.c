/* `memtrack whatif`: what a recorded job would take with one thing changed. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/command/command.h"
#include "tools/common/fail.h"
#include "tools/common/output.h"
#include "tools/common/progress.h"
#include "tools/common/trace_list.h"
#include "tools/whatif/answer.h"
#include "tools/whatif/recording.h"
#include "tracker/base/units.h"

#define SMALLEST_FACTOR 0.001
#define LARGEST_FACTOR 1000.0

enum {
    OPTION_JSON,
    OPTION_ALLOCATOR,
    OPTION_BATCH,
    OPTION_CAPACITY,
    OPTION_REMEDIES,
    SCHEMA = 1
};

struct question {
    struct change change;
    uint64_t capacity;
    struct buffer name; /* of the scenario that is asked for; empty for none */
    bool wants_remedies;
    struct json *json; /* NULL for text */
    size_t answers;
};

/* "0.5", "1/4", "2x", "x2" or "50%" */
static bool parse_factor(struct span text, double *factor)
{
    const char *start = text.start + (*text.start == 'x' || *text.start == 'X');
    char *end;
    struct span unit;

    *factor = strtod(start, &end);
    if (end > start && *end == '/')
        *factor /= strtod(end + 1, &end);
    unit = span_trim((struct span){end, (size_t)(text.start + text.length - end)});
    if (span_is(unit, "%"))
        *factor /= 100;
    return (!unit.length || span_is(unit, "%") || span_is(unit, "x")) &&
           *factor >= SMALLEST_FACTOR && *factor <= LARGEST_FACTOR;
}

static const char *joint(const struct buffer *name)
{
    return name->length ? ", " : "";
}

static int read_question(struct question *question, const struct arguments *arguments)
{
    const char *allocator = arguments->values[OPTION_ALLOCATOR];
    const char *batch = arguments->values[OPTION_BATCH];
    const char *capacity = arguments->values[OPTION_CAPACITY];
    struct buffer *name = &question->name;
    struct allocator_settings settings;
    struct span typed = span_trimmed(allocator ?: "");

    if (!allocator_settings_parse(&settings, allocator, name))
        return fail_usage(arguments, "--allocator: %s", buffer_text(name));
    if (batch && !parse_factor(span_trimmed(batch), &question->change.batch))
        return fail_usage(arguments,
                          "--batch '%s' is not a factor such as 0.5, 1/4 or 2, from %g to %g",
                          batch, SMALLEST_FACTOR, LARGEST_FACTOR);
    if (capacity && (!parse_size(span_trimmed(capacity), &question->capacity) ||
                     question->capacity < SMALL_SEGMENT))
        return fail_usage(arguments, "--capacity '%s' is not a card's size, such as 24GiB",
                          capacity);
    if ((allocator || batch) && arguments->values[OPTION_REMEDIES])
        return fail_usage(arguments, "--remedies goes with --capacity alone");
    if (!arguments->count)
        return fail_usage(arguments, "name a trace or a snapshot, or a folder of them");
    if ((question->change.allocator = allocator))
        buffer_format(name, "%.*s", (int)typed.length ?: -1,
                      typed.length ? typed.start : "default");
    if (batch)
        buffer_format(name, "%sbatch x%g", joint(name), question->change.batch);
    if (capacity)
        buffer_format(name, "%scapacity %s", joint(name), format_size(question->capacity).text);
    question->wants_remedies = !name->length || arguments->values[OPTION_REMEDIES];
    return STATUS_FINE;
}

/* Returns why it cannot, or NULL. */
static const char *answer_device(struct question *question, const struct report *report,
                                 const struct report_device *row, struct script *script)
{
    struct answer answer = {.report = report,
                            .subject = subject_of(script, report, row, question->capacity),
                            .has_asked = question->name.length};
    const char *refusal =
        answer.has_asked ? scenario_try(&answer.asked, &answer.subject, &question->change) : NULL;
    struct buffer text = {0};
    struct printer printer = output_printer(stdout, &text);

    if (refusal)
        return refusal;
    snprintf(answer.asked.name, sizeof answer.asked.name, "%s", buffer_text(&question->name));
    if (question->wants_remedies)
        remedies_try(&answer.remedies, &answer.subject);
    progress_erase();
    if (question->json && !question->answers) {
        json_open(question->json, NULL, '{', JSON_LINES);
        json_number(question->json, "schema", SCHEMA);
        json_open(question->json, "devices", '[', JSON_LINES);
    }
    if (!question->json && question->answers)
        printer_format(&printer, "\n");
    if (question->json)
        answer_add_to_json(&answer, question->json);
    else
        answer_write_text(&answer, &printer);
    output_write(stdout, &text);
    question->answers++;
    return NULL;
}

static bool answer_trace(struct question *question, const char *path)
{
    struct recording recording;
    const struct report *report = &recording.loaded.report;
    const char *refusal = recording_read(&recording, path) ? NULL : recording.loaded.error;
    size_t before = question->answers;

    if (!refusal && trace_is_summary(recording.loaded.trace))
        refusal = "a replay needs single events, but this trace holds a summary: it outgrew "
                  "MEMTRACK_TRACE_MAX. Record a few steps of the job";
    for (size_t i = 0; !refusal && i < report->devices.count; i++) {
        struct script *script = recording_script(&recording, &report->devices.items[i]);

        if (script)
            refusal = answer_device(question, report, &report->devices.items[i], script);
    }
    if (!refusal && question->answers == before && report->process.end == END_SNAPSHOT)
        refusal = "it has no history to replay; call torch.cuda.memory._record_memory_history() "
                  "before the steps";
    if (!refusal && question->answers == before)
        refusal = "it has no tensor of PyTorch's caching allocator, which is all that can be "
                  "replayed; nor has a run with backend:cudaMallocAsync or MEMTRACK_TENSORS=off";
    if (refusal)
        fail("%s: %s", path, refusal);
    recording_free(&recording);
    return !refusal;
}

static int run_whatif(const struct arguments *arguments)
{
    struct json json = {.out = &(struct buffer){0}};
    struct question question = {.json = arguments->values[OPTION_JSON] ? &json : NULL};
    struct trace_list traces = {0};
    bool complete = read_question(&question, arguments) == STATUS_FINE &&
                    trace_list_gather(&traces, arguments->operands, arguments->count);

    progress_start(trace_list_bytes(&traces));
    for (size_t i = 0; i < traces.count; i++)
        complete &= answer_trace(&question, traces.paths[i]);
    if (question.json && question.answers) {
        json_close(&json, ']');
        json_close(&json, '}');
        output_write(stdout, json.out);
    }
    trace_list_free(&traces);
    buffer_free(&question.name);
    return complete ? STATUS_FINE : STATUS_BAD_INPUT;
}

const struct command whatif_command = {
    .name = "whatif",
    .usage = "[--json] [--allocator CONF] [--batch FACTOR] [--capacity SIZE] PATH...",
    .summary = "Show what a PyTorch job would take with one thing changed, and if it fits.",
    .details = "PATH is a trace or a PyTorch memory snapshot, which is replayed through a model of "
               "PyTorch's allocator. With no option it tries the usual remedies.",
    .options =
        (const struct command_option[]){
            [OPTION_JSON] = {"json", NULL, "Print JSON."},
            [OPTION_ALLOCATOR] = {"allocator", "CONF",
                                  "Replay with this PYTORCH_CUDA_ALLOC_CONF in place of the job's "
                                  "(expandable_segments:True), or with the 'default'."},
            [OPTION_BATCH] = {"batch", "FACTOR",
                              "Estimate a batch this many times as large (0.5, 2)."},
            [OPTION_CAPACITY] = {"capacity", "SIZE", "Replay on a card of this size (24GiB)."},
            [OPTION_REMEDIES] = {"remedies", NULL,
                                 "With --capacity: try the usual remedies on that card."},
            {0},
        },
    .run = run_whatif,
};
