/* Says how small the pieces were, and how to have larger ones. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/fragmentation/fragmentation.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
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

const struct finding_descriptor fragmentation_descriptor = {
    .severity = SEVERITY_ERROR,
    .explain = explain,
    .memory_that_ran_out = oom_memory,
};
