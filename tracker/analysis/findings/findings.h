/* Turns what the ledger noticed into a report's findings, and those into sentences. */
#ifndef TRACKER_ANALYSIS_FINDINGS_FINDINGS_H
#define TRACKER_ANALYSIS_FINDINGS_FINDINGS_H

#include "tracker/analysis/report.h"

/* Fills in and sorts the findings of a report whose devices are there. */
void findings_collect(struct report *report, const struct ledger *ledger);
/* NULL for a number that is no kind. */
const char *finding_kind_name(unsigned kind);
/* The host's own bytes are in it, not yet escaped. */
void finding_write_message(struct buffer *out, const struct report *report,
                           const struct finding *finding);

/* For the kinds. NAME_find adds that kind's findings, and NAME_explain writes one's sentence. */
#define X(constant, number, name)                                         \
    void name##_find(struct report *report, const struct ledger *ledger); \
    void name##_explain(struct buffer *out, const struct report *report,  \
                        const struct finding *finding);
FINDING_KINDS(X)
#undef X

void findings_add(struct report *report, const struct ledger *ledger, struct finding finding);
/* "LlamaMLP.forward (modeling_llama.py:155 < train.py:41)" */
void finding_write_site(struct buffer *out, const struct report *report, uint32_t stack,
                        uint32_t owner);
/* "cuda:0" */
void finding_write_device(struct buffer *out, const struct report *report,
                          const struct finding *finding);

#endif
