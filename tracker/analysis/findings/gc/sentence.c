/* Says how much waited for the collector. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/gc/gc.h"
#include "tracker/base/units.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const uint64_t *facts = finding->facts;

    buffer_format(out, "Up to %s from ", format_size(finding->bytes).text);
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " was dead but stayed on ");
    finding_write_device(out, report, finding);
    if (!facts[GC_COLLECTIONS])
        buffer_format(out, ", waiting for Python's cycle collector (%s tensor%s).",
                      format_count(facts[GC_TENSORS]).text, facts[GC_TENSORS] == 1 ? "" : "s");
    else
        buffer_format(out, " until Python's cycle collector ran (%s tensor%s in %s collection%s).",
                      format_count(facts[GC_TENSORS]).text, facts[GC_TENSORS] == 1 ? "" : "s",
                      format_count(facts[GC_COLLECTIONS]).text,
                      facts[GC_COLLECTIONS] == 1 ? "" : "s");
    if (finding->holder.largest_path)
        buffer_format(out, " One was %s.",
                      catalog_name(report->catalog, finding->holder.largest_path) ?: "in a cycle");
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    uint64_t saves = finding->facts[GC_SAVES];

    (void)report;
    buffer_add_text(out, "Break the reference cycle that holds them, such as a kept exception or "
                         "an object that refers to itself.");
    return (struct advice){"break_cycle", saves ? saves : UNKNOWN};
}

const struct finding_descriptor gc_descriptor = {.severity = SEVERITY_WARNING,
                                                 .explain = explain,
                                                 .advise = advise,
                                                 .write_json = finding_write_holder_json};
