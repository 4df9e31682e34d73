/* A failure at which a free piece fitted, but was out of the request's reach. */
#include "tracker/analysis/findings/oom.h"
#include "tracker/analysis/framework.h"
#include "tracker/base/units.h"

static const char *const reason_names[STRANDINGS] = {
    [STRANDED_BY_STREAM] = "stream",   [STRANDED_IN_GRAPH] = "graph",
    [STRANDED_BY_CAPTURE] = "capture", [STRANDED_BY_POOL] = "pool",
    [STRANDED_PENDING] = "pending",
};

static size_t reason_of(const struct finding *finding)
{
    uint64_t number = finding->facts[STRANDED_REASON];

    return number < STRANDINGS ? number : STRANDED_UNKNOWN;
}

const char *stranded_reason_name(const struct finding *finding)
{
    return reason_names[reason_of(finding)];
}

void stranded_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->incidents.failures) {
        const struct pieces *pieces = &failure->pieces;
        uint64_t count;

        if (pieces->stranded && oom_first_at_site(report, ledger, failure, &count))
            findings_add(
                report, ledger,
                (struct finding){
                    .kind = FINDING_STRANDED,
                    .device = failure->device,
                    .bytes = pieces->stranded,
                    .stack = failure->stack,
                    .allocated_by = pieces->stranded_stack,
                    .facts = {[OOM_REQUEST] = failure->size, [STRANDED_REASON] = pieces->reason}});
    }
}

void stranded_explain(struct buffer *out, const struct report *report,
                      const struct finding *finding)
{
    buffer_format(out, "A free piece of %s on ", format_size(finding->bytes).text);
    finding_write_device(out, report, finding);
    buffer_format(out, " would have fitted the %s that ",
                  format_size(finding->facts[OOM_REQUEST]).text);
    finding_write_site(out, report, finding->stack, finding->owner);
    buffer_add_text(out, " asked for, but was out of reach");
    if (finding->allocated_by) {
        buffer_add_text(out, ", in a segment created by ");
        finding_write_site(out, report, finding->allocated_by, 0);
    }
    buffer_format(out, ". %s",
                  framework_advice_for(catalog_name(report->catalog, finding->owner))
                      ->stranded[reason_of(finding)]);
}
