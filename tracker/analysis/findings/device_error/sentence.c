/* Says what the fault was, and how to find its kernel. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/device_error/device_error.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const char *description = catalog_name(report->catalog, finding->name);

    finding_write_device(out, report, finding);
    buffer_format(out, " faulted: %s", description ? description : "a call failed");
    finding_write_known_site(out, report, " in ", finding->stack);
    buffer_add_text(out, "; the cause may be any kernel since the last wait: ");
    buffer_add_text(out, finding->facts[FACT_RECORDER_WAS_ON]
                             ? "see the last launches"
                             : "run with MEMTRACK_KERNELS=100 to see them and their buffers");
}

const struct finding_descriptor device_error_descriptor = {.severity = SEVERITY_ERROR,
                                                           .explain = explain};
