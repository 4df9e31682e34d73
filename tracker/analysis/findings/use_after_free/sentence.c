/* Says which buffer it was, who made it and who freed it. */
#include <inttypes.h>

#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/use_after_free/use_after_free.h"
#include "tracker/base/units.h"

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    const char *name = catalog_name(report->catalog, finding->name);
    const uint64_t *facts = finding->facts;

    finding_write_site(out, report, finding->stack, finding->owner);
    if (facts[FACT_WAS_REGISTERED])
        buffer_format(
            out, " freed a buffer of %s (0x%" PRIx64 ") while it was registered with the device",
            format_size(finding->bytes).text, facts[FACT_ADDRESS]);
    else
        buffer_format(out, " launched %.120s with a freed %s of %s (0x%" PRIx64 ", %s %" PRIu64 ")",
                      name ? name : "a kernel", facts[FACT_IS_TENSOR] ? "tensor" : "buffer",
                      format_size(finding->bytes).text, facts[FACT_ADDRESS],
                      facts[FACT_IN_STRUCT] ? "inside argument" : "argument",
                      facts[FACT_ARGUMENT] + 1);
    if (facts[FACT_COUNT] > 1)
        buffer_format(out, ", %s times", format_count(facts[FACT_COUNT]).text);
    finding_write_known_site(out, report, "; allocated by ", finding->allocated_by);
    finding_write_known_site(out, report, "; freed by ",
                             facts[FACT_WAS_REGISTERED] ? 0 : finding->freed_by);
    if (!facts[FACT_IS_SURE])
        buffer_add_text(out,
                        "; a fault followed, though the kernel may not have used this address");
}

const struct finding_descriptor use_after_free_descriptor = {.severity = SEVERITY_ERROR,
                                                             .explain = explain};
