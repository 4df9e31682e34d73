/* Lists the failures that stand, the first and the last few with what was live then. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/oom/cause.h"
#include "tracker/analysis/findings/oom/held.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/views/accounts.h"
#include "tracker/analysis/views/views.h"
#include "tracker/ledger/oom/scenes.h"
#include "tracker/ledger/totals/devices.h"

static void add_view(struct report *report, const struct ledger *ledger,
                     const struct told_failure *told, struct finding *finding)
{
    const struct scene *scene = told->scene;
    const struct live_snapshot *snapshot = scene_snapshot(ledger, scene);
    uint64_t overhead = device_nearest_overhead(ledger->devices[told->failure->device],
                                                scene->epoch, scene->overhead, scene->rounding);
    struct report_device view = {.usage = usage_of_view(overhead, scene->rounding)};
    bool complete = true;

    if (!snapshot)
        return;
    vector_each (row, &snapshot->accounts) {
        struct report_account copy =
            describe_account(ledger, &ledger->accounts.items[row->account]);

        copy.at[NOW] = row->holding;
        complete &= vector_push(&view.accounts, copy);
    }
    vector_each (site, &snapshot->idle.rows)
        complete &= vector_push(&view.cache.now.rows, *site);
    vector_each (site, &snapshot->roles.rows)
        complete &= vector_push(&view.role_sites.sites.rows, *site);
    view.roles.recomputes = scene->survey.recomputes;
    view.roles.now = oom_scene_as_searched(ledger, scene).survey.roles;
    complete &= holders_copy(&view.holders.found, &snapshot->holders);
    view.gauges[ALLOCATED].peak_time = scene->time;
    view.gauges[ALLOCATED].peak_step = scene->progress.steps;
    if (complete && vector_push(&report->failure_views, view)) {
        finding->facts[OOM_LATER_VIEW] = report->failure_views.count - 1;
        finding->facts[OOM_HAS_FIRST_VIEW] = report->failure_views.count == 1;
        return;
    }
    report_add_note(report, "memtrack ran out of host memory and left out what was live", false);
    vector_free(&view.accounts);
    views_free(&view);
}

void oom_find(struct report *report, const struct ledger *ledger)
{
    struct told_failures told = oom_told_failures(report, ledger);
    size_t left = 0; /* of those on devices, but for the fatal one */
    size_t kept = MOST_FAILURE_VIEWS - 1;
    bool is_first = true;

    vector_each (row, &told.rows) {
        if (row->failure->device != DEVICE_PINNED)
            row->is_fatal ? kept-- : left++;
    }
    vector_each (row, &told.rows) {
        struct finding finding = oom_judge(report, ledger, row);

        if (row->failure->device != DEVICE_PINNED) {
            if (row->is_fatal || left-- <= kept || is_first)
                add_view(report, ledger, row, &finding);
            is_first = false;
        }
        finding.leads = row->is_fatal;
        finding.is_always_listed = row->is_fatal || oom_view(report, &finding);
        findings_add(report, ledger, finding);
    }
    vector_free(&told.rows);
}
