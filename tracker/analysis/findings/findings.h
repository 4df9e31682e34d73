/* What a renderer asks about a finding. */
#ifndef TRACKER_ANALYSIS_FINDINGS_FINDINGS_H
#define TRACKER_ANALYSIS_FINDINGS_FINDINGS_H

#include "tracker/analysis/findings/descriptor.h"

const struct finding_descriptor *finding_descriptor_of(enum finding_kind kind);

/* NULL for a number that is no kind. */
const char *finding_kind_name(unsigned kind);
/* The host's own bytes are in it, not yet escaped. */
void finding_write_message(struct buffer *out, const struct report *report,
                           const struct finding *finding);
/* What was live when it happened, as the moment NOW, or NULL. */
const struct report_device *finding_live_then(const struct report *report,
                                              const struct finding *finding);

#endif
