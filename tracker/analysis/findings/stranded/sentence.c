/* Says why the piece was out of reach, and what to do. */
#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/oom/words.h"
#include "tracker/analysis/findings/stranded/stranded.h"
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

static void explain(struct buffer *out, const struct report *report, const struct finding *finding)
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
    buffer_add_text(out, ".");
}

static struct advice advise(struct buffer *out, const struct report *report,
                            const struct finding *finding)
{
    struct finding oom = {.owner = finding->owner, .facts[OOM_REASON] = reason_of(finding)};

    return oom_write_remedy(out, report, &oom, REMEDY_UNSTRAND);
}

static void write_json(struct json *json, const struct report *report,
                       const struct finding *finding)
{
    (void)report;
    json_string(json, "reason", reason_names[reason_of(finding)]);
}

const struct finding_descriptor stranded_descriptor = {
    .severity = SEVERITY_ERROR,
    .explain = explain,
    .write_json = write_json,
    .advise = advise,
};
