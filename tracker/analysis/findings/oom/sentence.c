/* Says what was refused, what the process held then, and what to do. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/base/units.h"

static const char *const activities[ACTIVITIES] = {
    [ACTIVITY_OTHER] = "complete a call",    [ACTIVITY_CONTEXT] = "make a context",
    [ACTIVITY_MODULE] = "load a module",     [ACTIVITY_KERNEL] = "load a kernel",
    [ACTIVITY_LAUNCH] = "launch a kernel",   [ACTIVITY_GRAPH] = "instantiate a graph",
    [ACTIVITY_GRAPH_LAUNCH] = "run a graph", [ACTIVITY_POOL] = "create a pool",
    [ACTIVITY_MAP] = "map memory",
};

static void write_what_failed(struct buffer *out, const struct report *report,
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

static const char *remedy_for(const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    if (facts[OOM_IS_PINNED])
        return "This is the host's RAM, not the device's: pin less, or check what is free, the "
               "container's memory limit and ulimit -l.";
    if (!facts[OOM_ACTIVITY])
        return "Ask for less, or free something first.";
    if (facts[OOM_CACHED])
        return "The driver needs room of its own for this: empty the cache first, or cap it.";
    return facts[OOM_RESERVED] ? "The driver needs room of its own for this: do it earlier, or "
                                 "free something first."
                               : "See what else is using the device, or use another.";
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    finding_write_site(out, report, finding->stack, finding->owner);
    write_what_failed(out, report, finding);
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
    if (facts[OOM_OTHERS])
        buffer_format(out,
                      ". Other processes held about %s of the device: stop them, or use another.",
                      format_size(facts[OOM_OTHERS]).text);
    else
        buffer_format(out, ". %s", remedy_for(finding));
}

static void write_json(struct json *json, const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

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
    .write_json = write_json,
    .memory_that_ran_out = oom_memory,
    .live_then = oom_view,
};
