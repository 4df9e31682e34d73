#include "tracker/analysis/findings/detector.h"

#include "tracker/base/sort.h"

enum {
    MOST_OF_A_KIND = 20
};

static int by_kind_and_bytes(const void *first, const void *second)
{
    const struct finding *a = first, *b = second;

    if (a->kind != b->kind)
        return ORDER(a->kind, b->kind);
    if (a->leads != b->leads)
        return a->leads ? -1 : 1;
    if (a->bytes != b->bytes)
        return ORDER(b->bytes, a->bytes);
    return a->device != b->device ? ORDER(a->device, b->device) : ORDER(a->stack, b->stack);
}

/* NULL while the kind has room. Every site may have a finding, so the list is never let grow. */
static struct finding *smallest_of_full_kind(struct report *report, unsigned kind)
{
    struct finding *smallest = NULL;
    size_t count = 0;

    vector_each (finding, &report->findings) {
        count += finding->kind == kind;
        if (finding->kind == kind && !finding->is_always_listed &&
            (!smallest || by_kind_and_bytes(finding, smallest) > 0))
            smallest = finding;
    }
    return count < MOST_OF_A_KIND ? NULL : smallest;
}

void findings_add(struct report *report, const struct ledger *ledger, struct finding finding)
{
    const struct device *device = ledger->devices[finding.device];
    struct finding *smallest = smallest_of_full_kind(report, finding.kind);

    finding.backend = device ? device->backend : 0;
    finding.index = device && device->backend ? device->index : INDEX_UNKNOWN;
    if (!finding.owner)
        finding.owner = catalog_stack(report->catalog, finding.stack)->owner;
    if (smallest) {
        report_add_note(report, "only the 20 largest findings of each kind are listed", false);
        if (finding.is_always_listed || by_kind_and_bytes(&finding, smallest) < 0)
            *smallest = finding;
    } else if (!vector_push(&report->findings, finding)) {
        report_add_note(report, "memtrack ran out of host memory and left findings out", false);
    }
}

void findings_sort(struct report *report)
{
    vector_sort(&report->findings, by_kind_and_bytes);
}
