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
    buffer_format(out, " until Python's cycle collector ran (%s tensor%s in %s collection%s).",
                  format_count(facts[GC_TENSORS]).text, facts[GC_TENSORS] == 1 ? "" : "s",
                  format_count(facts[GC_COLLECTIONS]).text, facts[GC_COLLECTIONS] == 1 ? "" : "s");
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

const struct finding_descriptor gc_descriptor = {
    .severity = SEVERITY_WARNING, .explain = explain, .advise = advise};
