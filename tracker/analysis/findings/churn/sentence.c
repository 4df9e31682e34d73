/* Says how often a site went to the vendor, and what that cost. */
#include "tracker/analysis/findings/churn/churn.h"
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/base/os.h"
#include "tracker/base/units.h"

void churn_write_calls(struct buffer *out, const struct report *report,
                       const struct finding *finding, const char *advice)
{
    uint64_t time = finding->facts[CHURN_VENDOR_TIME];

    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " allocated and freed on ");
    finding_write_device(out, report, finding);
    buffer_format(out, " %s times, %s in all", format_count(finding->facts[CHURN_CALLS]).text,
                  format_size(finding->bytes).text);
    /* A graph's launches are not timed. */
    if (!time && finding->facts[CHURN_REGROWTHS]) {
        buffer_format(out, ". %s", advice);
        return;
    }
    buffer_add_text(out, ", and spent ");
    if (time < MILLISECOND)
        buffer_format(out, "%u us", (unsigned)(time / 1000));
    else if (time < SECOND)
        buffer_format(out, "%u.%u ms", (unsigned)(time / MILLISECOND),
                      (unsigned)(time % MILLISECOND * 10 / MILLISECOND));
    else
        buffer_add_text(out, format_duration(time).text);
    buffer_format(out, " in those calls. %s", advice);
}

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
{
    uint64_t regrowths = finding->facts[CHURN_REGROWTHS];

    churn_write_calls(out, report, finding,
                      regrowths ? "Its pool" : "Keep a buffer and use it again.");
    if (regrowths)
        buffer_format(out,
                      " gave the memory back and grew again %s times: keep the pool, trim it "
                      "less often, or raise its release threshold if it has one.",
                      format_count(regrowths).text);
}

const struct finding_descriptor churn_descriptor = {.severity = SEVERITY_WARNING,
                                                    .explain = explain};
