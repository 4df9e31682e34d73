/* Finds the failures at which a cache in one piece would have saved the job. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/fragmentation/fragmentation.h"
#include "tracker/analysis/findings/oom/cause.h"

void fragmentation_find(struct report *report, const struct ledger *ledger)
{
    struct told_failures told = oom_told_failures(report, ledger);

    vector_each (row, &told.rows) {
        const struct scene *scene = row->scene;
        struct finding oom = oom_judge(report, ledger, row);

        if (oom.facts[OOM_TRAITS] & OOM_CACHE_WOULD_DO && scene->pieces.largest < scene->size &&
            scene->survey.idle <= scene->cached / 2)
            findings_add(report, ledger,
                         (struct finding){.kind = FINDING_FRAGMENTATION,
                                          .device = oom.device,
                                          .bytes = scene->cached,
                                          .stack = oom.stack,
                                          .facts = {[OOM_REQUEST] = scene->size,
                                                    [OOM_LARGEST_PIECE] = scene->pieces.largest,
                                                    [OOM_OUTCOME] = oom.facts[OOM_OUTCOME],
                                                    [FRAGMENTATION_IS_EXPANDABLE] =
                                                        scene->pieces.is_expandable}});
    }
    vector_free(&told.rows);
}
