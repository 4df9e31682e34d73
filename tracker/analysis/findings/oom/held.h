/* What a search of the job's objects adds to the judgement of a failure. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_HELD_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_HELD_H

#include "tracker/analysis/findings/oom/demand.h"

/* With no rows if there was no search. */
const struct holders *oom_holders(const struct ledger *ledger, const struct scene *scene);
/* With the roles that the objects showed. */
struct scene oom_scene_as_searched(const struct ledger *ledger, const struct scene *scene);
/* Blames what the job had finished with, if that was enough and is no less than what is blamed. */
void oom_judge_held(struct finding *finding, const struct ledger *ledger, const struct scene *scene,
                    const struct demand *demand);
/* For the other causes that lie in the job's own tensors. */
void oom_name_holder(struct finding *finding, const struct holders *holders,
                     const struct demand *demand);

#endif
