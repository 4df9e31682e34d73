/* Says what was refused and what the process held then, and puts an oom's words together. */
#include "tracker/analysis/findings/oom/words.h"
#include "tracker/base/units.h"

static const char *const activities[ACTIVITIES] = {
    [ACTIVITY_OTHER] = "complete a call",    [ACTIVITY_CONTEXT] = "make a context",
    [ACTIVITY_MODULE] = "load a module",     [ACTIVITY_KERNEL] = "load a kernel",
    [ACTIVITY_LAUNCH] = "launch a kernel",   [ACTIVITY_GRAPH] = "instantiate a graph",
    [ACTIVITY_GRAPH_LAUNCH] = "run a graph", [ACTIVITY_POOL] = "create a pool",
    [ACTIVITY_MAP] = "map memory",
};

void oom_write_failure(struct buffer *out, const struct report *report,
                       const struct finding *finding)
{
    uint64_t activity = finding->facts[OOM_ACTIVITY];
    bool is_pinned = finding->facts[OOM_IS_PINNED];
    const char *function = catalog_name(report->catalog, finding->name);

    if (activity)
        buffer_format(out, " could not %s",
                      activities[activity < ACTIVITIES ? activity : ACTIVITY_OTHER]);
    else
        buffer_format(out, " could not get %s%s", format_size(finding->bytes).text,
                      finding->facts[OOM_MAY_BE_LARGER] ? " or more" : "");
    if (is_pinned) {
        buffer_format(out, " %s pinned host memory", activity ? "in" : "of");
    } else {
        buffer_add_text(out, " on ");
        finding_write_device(out, report, finding);
    }
    if (activity && function)
        buffer_format(out, ": %s ran out of memory", function);
}

/* For a summary that was written with no cause. */
static void write_general_remedy(struct buffer *out, const uint64_t *facts)
{
    if (facts[OOM_OTHERS])
        buffer_format(out,
                      " Other processes held about %s of the device: stop them, or use another.",
                      format_size(facts[OOM_OTHERS]).text);
    else if (!facts[OOM_ACTIVITY])
        buffer_add_text(out, " Ask for less, or free something first.");
    else if (facts[OOM_RESERVED])
        buffer_add_text(out, " The driver needs room of its own for this: free something first.");
    else
        buffer_add_text(out, " See what else is using the device, or use another.");
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    finding_write_site(out, report, finding->stack, finding->owner);
    oom_write_failure(out, report, finding);
    if (facts[OOM_LIMIT])
        buffer_format(out, " under the limit of %s", format_size(facts[OOM_LIMIT]).text);
    if (facts[OOM_COUNT] > 1)
        buffer_format(out, " (the first of %s failures there)",
                      format_count(facts[OOM_COUNT]).text);
    buffer_format(out, ". The process %s %s", facts[OOM_IS_PINNED] ? "had pinned" : "held",
                  format_size(facts[OOM_RESERVED]).text);
    if (facts[OOM_CACHED])
        buffer_format(out, ", of which %s sat cached", format_size(facts[OOM_CACHED]).text);
    if (facts[OOM_CACHED] && facts[OOM_LARGEST_PIECE] != UNKNOWN)
        buffer_format(out, " (largest free piece %s)", format_size(facts[OOM_LARGEST_PIECE]).text);
    buffer_add_text(out, oom_cause_of(finding) ? ". " : ".");
    oom_write_cause(out, report, finding);
    if (facts[OOM_OUTCOME] == OUTCOME_UNKNOWN && !facts[OOM_IS_PINNED])
        write_general_remedy(out, facts);
    else if (facts[OOM_OTHERS] && oom_cause_of(finding) != OOM_BY_NEIGHBOUR &&
             !(facts[OOM_TRAITS] & OOM_MAY_NOT_FIT_ALONE))
        buffer_format(out, " Other processes held about %s of the device.",
                      format_size(facts[OOM_OTHERS]).text);
    if (facts[OOM_IS_PINNED])
        buffer_add_text(out, " This is the host's RAM, not the device's: pin less, or check what "
                             "is free, the container's memory limit and ulimit -l.");
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    uint64_t remedy = finding->facts[OOM_REMEDY];

    return oom_write_remedy(out, report, finding,
                            remedy < REMEDIES ? (enum oom_remedy)remedy : REMEDY_NONE);
}

static void write_json(struct json *json, const struct report *report,
                       const struct finding *finding)
{
    static const char *const causes[OOM_CAUSES] = {
        [OOM_BY_GROWTH] = "growth", [OOM_BY_UNUSED_GRAPH] = "unused_graph",
        [OOM_BY_CACHE] = "cache",   [OOM_BY_NEIGHBOUR] = "neighbour",
        [OOM_BY_LIMIT] = "limit",   [OOM_BY_SIZE] = "size",
        [OOM_BY_HELD] = "held",
    };
    const uint64_t *facts = finding->facts;
    struct buffer explanation = {0};

    if (oom_is_fatal(finding) || oom_was_survived(finding))
        json_bool(json, "survived", oom_was_survived(finding));
    else
        json_string(json, "survived", NULL);
    json_string(json, "cause", causes[oom_cause_of(finding)]);
    finding_write_holder_json(json, report, finding);
    oom_write_cause(&explanation, report, finding);
    json_string(json, "explanation", explanation.data);
    buffer_free(&explanation);
    json_string(json, "role",
                facts[OOM_ROLE] && facts[OOM_ROLE] < ROLES ? role_names[facts[OOM_ROLE]] : NULL);
    json_number_or_null(json, "room", facts[OOM_ROOM], facts[OOM_ROOM]);
    json_number_or_null(json, "shortfall", facts[OOM_SHORTFALL], facts[OOM_SHORTFALL]);
    json_number_or_null(json, "projected", facts[OOM_NEED], facts[OOM_TRAITS] & OOM_IS_PROJECTED);
    json_string(json, "memory", facts[OOM_IS_PINNED] ? "pinned" : "device");
    json_number(json, "cached", facts[OOM_CACHED]);
    json_number_or_null(json, "largest_free", facts[OOM_LARGEST_PIECE],
                        facts[OOM_LARGEST_PIECE] != UNKNOWN);
    json_number_or_null(json, "other_processes", facts[OOM_OTHERS], facts[OOM_OTHERS]);
    json_number(json, "count", facts[OOM_COUNT]);
}

const struct finding_descriptor oom_descriptor = {
    .severity = SEVERITY_ERROR,
    .explain = explain,
    .advise = advise,
    .write_json = write_json,
    .live_then = oom_view,
};
