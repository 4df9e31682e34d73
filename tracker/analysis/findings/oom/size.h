/* For work that is itself too large: its largest part, and what to make smaller. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_SIZE_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_SIZE_H

#include "tracker/analysis/findings/oom/demand.h"

void oom_judge_size(struct finding *finding, const struct scene *scene,
                    const struct demand *demand);
/* How much of the batch would fit. The demand must have one. */
void oom_size_batch(struct finding *finding, const struct scene *scene,
                    const struct demand *demand);
/* As oom_judge_size, for a request whose role is known, and which so counts among the parts. */
void oom_judge_size_for(struct finding *finding, const struct scene *scene,
                        const struct demand *demand, enum role role);

#endif
