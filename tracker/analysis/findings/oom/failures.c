#include "tracker/analysis/findings/oom/failures.h"

#include "tracker/analysis/framework.h"
#include "tracker/base/sort.h"
#include "tracker/ledger/oom/progress.h"
#include "tracker/ledger/oom/scenes.h"

bool oom_forgives_tries(const struct report *report, const struct failure *failure)
{
    const struct process *process = &report->process;
    bool ended_badly = process->end == END_EXIT
                           ? process->has_failed
                           : process->end == END_SIGNAL && !process->is_dismissed;

    return failure->tries.doubt.until &&
           (!ended_badly || report->stops_early || process->duration > failure->tries.doubt.until);
}

/* A runtime tries again for its context in every call, so all those lines have one cause. */
static bool share_a_finding(const struct failure *one, const struct failure *other)
{
    bool is_context = one->activity == ACTIVITY_CONTEXT;

    return one->device == other->device && is_context == (other->activity == ACTIVITY_CONTEXT) &&
           (is_context || one->stack == other->stack);
}

/* How many of so many of its last refusals stand. */
static uint64_t standing(const struct report *report, const struct failure *failure, uint64_t count)
{
    if (failure_awaits_second_try(failure) && report->process.end != END_EXIT)
        return 0;
    return bytes_less(count, oom_forgives_tries(report, failure) ? failure->tries.count : 0);
}

static bool may_be_deferred(const struct ledger *ledger, const struct failure *failure)
{
    const struct framework *framework =
        failure->is_pools
            ? framework_of_owner(catalog_name(
                  ledger->catalog, catalog_stack(ledger->catalog, failure->stack)->owner))
            : NULL;

    return framework && framework->defers_errors &&
           !progress_rules_out_deferred_error(ledger, failure);
}

static const struct failure *find_fatal(const struct report *report, const struct ledger *ledger)
{
    const struct process *process = &report->process;
    bool ended_well = process_has_finished(process) && !process->has_failed && !report->stops_early;
    const struct failure *last = NULL;

    vector_each (failure, &ledger->oom.failures) {
        if (standing(report, failure, failure->repeats) &&
            (!last || failure->last_position > last->last_position))
            last = failure;
    }
    if (last && process->has_failed && may_be_deferred(ledger, last))
        return last;
    return last && !progress_got_past(ledger, last, ended_well ? process->duration : 0) ? last
                                                                                        : NULL;
}

/* Refusals in a row, threads that fail together, or a runtime's tries for its context. */
static bool is_part_of(const struct failure *failure, const struct failure *fatal)
{
    const struct milestone *then = &failure->last.progress, *end = &fatal->last.progress;

    if (!share_a_finding(failure, fatal))
        return false;
    if (failure->last.size == fatal->last.size)
        return end->work < then->work + LITTLE_WORK / 4;
    return end->work == then->work && end->frees == then->frees;
}

static bool tell(struct told_failures *told, struct told_failure more)
{
    vector_each (row, &told->rows) {
        if (row->is_fatal == more.is_fatal && share_a_finding(row->failure, more.failure)) {
            row->count += more.count;
            row->position = more.position > row->position ? more.position : row->position;
            return true;
        }
    }
    return vector_push(&told->rows, more);
}

static int by_scene(const void *first, const void *second)
{
    const struct told_failure *a = first, *b = second;

    return a->scene->position != b->scene->position ? ORDER(a->scene->position, b->scene->position)
                                                    : ORDER(a->is_fatal, b->is_fatal);
}

struct told_failures oom_told_failures(struct report *report, const struct ledger *ledger)
{
    const struct failure *fatal = find_fatal(report, ledger);
    struct told_failures told = {0};
    bool complete = true;

    vector_each (failure, &ledger->oom.failures) {
        uint64_t last =
            fatal && is_part_of(failure, fatal) ? standing(report, failure, failure->repeats) : 0;
        uint64_t others = standing(report, failure, failure->count) - last;

        if (others)
            complete &= tell(&told, (struct told_failure){failure, &failure->first, others,
                                                          last ? failure->first.position - 1
                                                               : failure->last_position,
                                                          false});
        if (last)
            complete &= tell(&told, (struct told_failure){failure, &failure->last, last,
                                                          failure->last_position, true});
    }
    /* Of many that failed together, only the last few still have a snapshot. */
    vector_each (row, &told.rows) {
        if (fatal && row->is_fatal && !scene_snapshot(ledger, row->scene))
            row->scene = &fatal->last;
    }
    vector_sort(&told.rows, by_scene);
    if (!complete)
        report_add_note(report, "memtrack ran out of host memory and left findings out", false);
    return told;
}
