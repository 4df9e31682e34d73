/* Says how much was saved in vain, and how to save nothing. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/unused_graph/unused_graph.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    buffer_format(out, "Up to %s on ", format_size(finding->bytes).text);
    finding_write_device(out, report, finding);
    buffer_add_text(out, " was saved for a backward pass that never came, by ");
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, finding->facts[GRAPH_CALLS_KEPT]
                             ? " and other lines: a result of each call keeps its whole graph."
                             : " and other lines.");
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    uint64_t saves = finding->facts[GRAPH_SAVES];

    buffer_format(out, "Run that code under %s",
                  framework_advice_for(catalog_name(report->catalog, finding->owner)).no_graph);
    if (saves)
        buffer_format(out, ": the peak falls by about %s.", format_size(saves).text);
    else
        buffer_add_text(out, ", though the job's peak is elsewhere.");
    return (struct advice){"no_grad", saves};
}

const struct finding_descriptor unused_graph_descriptor = {
    .severity = SEVERITY_WARNING, .explain = explain, .advise = advise};
