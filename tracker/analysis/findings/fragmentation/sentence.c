/* Says how small the pieces were, and how to have larger ones. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/fragmentation/fragmentation.h"
#include "tracker/analysis/findings/oom/words.h"
#include "tracker/base/units.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    buffer_format(out, "%s sat cached on ", format_size(finding->bytes).text);
    finding_write_device(out, report, finding);
    buffer_format(out, ", but in pieces of at most %s, so none fitted the %s that ",
                  format_size(finding->facts[OOM_LARGEST_PIECE]).text,
                  format_size(finding->facts[OOM_REQUEST]).text);
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " asked for.");
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    return oom_write_remedy(out, report, finding,
                            finding->facts[FRAGMENTATION_IS_EXPANDABLE] ? REMEDY_LASTING_FIRST
                                                                        : REMEDY_EXPAND);
}

const struct finding_descriptor fragmentation_descriptor = {
    .severity = SEVERITY_ERROR,
    .explain = explain,
    .advise = advise,
};
