/* The parts of what is said of an oom. The host's own bytes are in them, not yet escaped. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_WORDS_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_WORDS_H

#include "tracker/analysis/findings/descriptor.h"
#include "tracker/analysis/findings/oom/oom.h"

/* " could not get 7.0 GiB on cuda:0" */
void oom_write_failure(struct buffer *out, const struct report *report,
                       const struct finding *finding);
/* Why it ran out. Nothing if that was not judged. */
void oom_write_cause(struct buffer *out, const struct report *report,
                     const struct finding *finding);
/* The same in a phrase, or NULL. */
const char *oom_cause_in_brief(const struct finding *finding);
/* One change, which may be another than the finding's own. */
struct advice oom_write_remedy(struct buffer *out, const struct report *report,
                               const struct finding *finding, enum oom_remedy remedy);
/* Other changes that may do, up to a REMEDY_NONE. */
enum oom_remedy oom_other_remedy(const struct finding *finding, unsigned index);
/* What to run if the holder is a dead cycle or IPython's own, such as `Out[7]`; else nothing. */
void oom_write_notebook_line(struct buffer *out, const struct report *report,
                             const struct finding *finding);

#endif
