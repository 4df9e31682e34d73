/* Lists the failures that stand, the first with what was live then. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/oom/failures.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/views/accounts.h"

static bool add_failure_view(struct report *report, const struct ledger *ledger,
                             const struct failure *failure)
{
    struct report_device view = {
        .usage = usage_of_view(ledger->oom.snapshot_overhead, ledger->oom.snapshot_rounding)};
    bool complete = true;

    vector_each (row, &ledger->oom.snapshot) {
        struct report_account copy =
            describe_account(ledger, &ledger->accounts.items[row->account]);

        copy.at[NOW] = row->holding;
        complete &= vector_push(&view.accounts, copy);
    }
    view.roles.recomputes = ledger->phases.recomputes;
    view.roles.now = ledger->devices[failure->device]->roles_at_failure;
    view.gauges[ALLOCATED].peak_time = failure->time;
    if (complete && vector_push(&report->failure_views, view))
        return true;
    vector_free(&view.accounts);
    return false;
}

void oom_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->oom.failures) {
        struct finding finding = oom_finding_of(FINDING_OOM, failure, failure->size);

        if (!oom_first_at_site(report, ledger, failure, &finding.facts[OOM_COUNT]) ||
            (failure_awaits_second_try(failure) && report->process.end != END_EXIT))
            continue;
        finding.facts[OOM_HAS_VIEW] =
            failure->has_snapshot && add_failure_view(report, ledger, failure);
        if (finding.facts[OOM_HAS_VIEW] &&
            !cache_copy_failure(&report->failure_views.items->cache, ledger, failure->device))
            report_add_note(report, "memtrack ran out of host memory and left segments out", false);
        findings_add(report, ledger, finding);
    }
}
