/* Says that a site should use the framework's allocator. */
#include "tracker/analysis/findings/churn/churn.h"
#include "tracker/analysis/findings/descriptor.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    churn_write_calls(
        out, report, finding,
        "That goes round the framework's allocator, whose statistics miss it: take the memory "
        "from the allocator.");
}

const struct finding_descriptor bypass_descriptor = {.severity = SEVERITY_WARNING,
                                                     .explain = explain};
