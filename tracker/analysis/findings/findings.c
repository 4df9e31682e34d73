#include "tracker/analysis/findings/findings.h"

static const struct {
    const char *name;
    const struct finding_descriptor *descriptor;
} kinds[] = {
#define X(constant, id, name) [constant] = {#name, &name##_descriptor},
    FINDING_KINDS(X)
#undef X
};

const struct finding_descriptor *finding_descriptor_of(enum finding_kind kind)
{
    return kinds[kind].descriptor;
}

const char *finding_kind_name(unsigned kind)
{
    return kind < FINDING_KIND_COUNT ? kinds[kind].name : NULL;
}

void finding_write_message(struct buffer *out, const struct report *report,
                           const struct finding *finding)
{
    const struct finding_descriptor *descriptor = kinds[finding->kind].descriptor;
    size_t length;

    descriptor->explain(out, report, finding);
    length = out->length;
    buffer_add_text(out, " ");
    if (!descriptor->advise || !descriptor->advise(out, report, finding).action)
        buffer_truncate(out, length);
}

const struct report_device *finding_live_then(const struct report *report,
                                              const struct finding *finding)
{
    const struct finding_descriptor *descriptor = kinds[finding->kind].descriptor;

    return descriptor->live_then ? descriptor->live_then(report, finding) : NULL;
}
