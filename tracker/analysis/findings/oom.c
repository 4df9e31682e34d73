/* Running out of memory, and the fragmentation that may be behind it. */
#include "tracker/analysis/findings/oom.h"

#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

bool oom_forgives_tries(const struct report *report, const struct failure *failure)
{
    const struct process *process = &report->process;
    bool ended_badly = process->end == END_EXIT
                           ? process->has_failed
                           : process->end == END_SIGNAL && !process->is_dismissed;

    return failure->tries.doubt.until &&
           (!ended_badly || report->stops_early || process->duration > failure->tries.doubt.until);
}

/* A runtime tries again for its context in every call, so all those lines have one cause. */
static bool share_a_finding(const struct failure *one, const struct failure *other)
{
    bool is_context = one->activity == ACTIVITY_CONTEXT;

    return one->device == other->device && is_context == (other->activity == ACTIVITY_CONTEXT) &&
           (is_context || one->stack == other->stack);
}

const struct failure *oom_first_at_site(const struct report *report, const struct ledger *ledger,
                                        const struct failure *failure, uint64_t *count)
{
    const struct failure *first = NULL;

    *count = 0;
    vector_each (other, &ledger->incidents.failures) {
        uint64_t standing =
            other->count - (oom_forgives_tries(report, other) ? other->tries.count : 0);

        if (standing && share_a_finding(failure, other)) {
            first = first ? first : other;
            *count += standing;
        }
    }
    return first == failure ? first : NULL;
}

static struct finding finding_of(enum finding_kind kind, const struct failure *failure,
                                 uint64_t bytes)
{
    return (struct finding){
        .kind = kind,
        .device = failure->device,
        .bytes = bytes,
        .stack = failure->stack,
        .name = failure->function,
        .facts = {[OOM_REQUEST] = failure->size,
                  [OOM_RESERVED] = failure->reserved,
                  [OOM_CACHED] = failure->cached,
                  [OOM_LARGEST_PIECE] = failure->pieces.largest,
                  [OOM_LIMIT] = failure->limit,
                  [OOM_OTHERS] = failure->others,
                  [OOM_ACTIVITY] = failure->activity,
                  [OOM_IS_PINNED] = failure->device == DEVICE_PINNED,
                  [OOM_MAY_BE_LARGER] = failure->may_be_larger},
    };
}

void oom_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->incidents.failures) {
        struct finding finding = finding_of(FINDING_OOM, failure, failure->size);

        if (!oom_first_at_site(report, ledger, failure, &finding.facts[OOM_COUNT]) ||
            (failure_awaits_second_try(failure) && report->process.end != END_EXIT))
            continue;
        finding.facts[OOM_HAS_VIEW] =
            failure->has_snapshot && report_add_failure_view(report, ledger, failure);
        if (finding.facts[OOM_HAS_VIEW] &&
            !cache_copy_failure(report->failure_views.items, ledger, failure->device))
            report_add_note(report, "memtrack ran out of host memory and left segments out", false);
        findings_add(report, ledger, finding);
    }
}

void fragmentation_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->incidents.failures) {
        struct finding finding = finding_of(FINDING_FRAGMENTATION, failure, failure->cached);
        uint64_t count;

        finding.facts[FRAGMENTATION_IS_EXPANDABLE] = failure->pieces.is_expandable;
        if (failure->cached > failure->size && failure->pieces.largest < failure->size &&
            oom_first_at_site(report, ledger, failure, &count))
            findings_add(report, ledger, finding);
    }
}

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

void oom_explain(struct buffer *out, const struct report *report, const struct finding *finding)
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

void fragmentation_explain(struct buffer *out, const struct report *report,
                           const struct finding *finding)
{
    const struct framework_advice *advice =
        framework_advice_for(catalog_name(report->catalog, finding->owner));

    buffer_format(out, "%s sat cached on ", format_size(finding->bytes).text);
    finding_write_device(out, report, finding);
    buffer_format(out, ", but in pieces of at most %s, so none fitted the %s that ",
                  format_size(finding->facts[OOM_LARGEST_PIECE]).text,
                  format_size(finding->facts[OOM_REQUEST]).text);
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_format(out, " asked for. %s",
                  finding->facts[FRAGMENTATION_IS_EXPANDABLE] ? advice->fragmented_though_expandable
                                                              : advice->fragmented);
}
