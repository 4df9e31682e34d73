/* For the files that put findings into words. Each defines a NAME_descriptor, and reads only the
 * report. */
#ifndef TRACKER_ANALYSIS_FINDINGS_DESCRIPTOR_H
#define TRACKER_ANALYSIS_FINDINGS_DESCRIPTOR_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"

enum severity {
    SEVERITY_WARNING, /* memory or time is wasted */
    SEVERITY_ERROR    /* a call failed, or results may be wrong */
};

/* One change to the job. */
struct advice {
    const char *action; /* its name in the JSON; NULL for no advice */
    uint64_t saves;     /* bytes of the peak, or UNKNOWN */
};

struct finding_descriptor {
    enum severity severity;
    /* Writes its sentence. The host's own bytes are in it, not yet escaped. */
    void (*explain)(struct buffer *out, const struct report *report, const struct finding *finding);

    /* These may be NULL. */
    /* Writes what to change, which follows that sentence. */
    struct advice (*advise)(struct buffer *out, const struct report *report,
                            const struct finding *finding);
    /* Keys of its own. */
    void (*write_json)(struct json *json, const struct report *report,
                       const struct finding *finding);
    /* What was live when it happened, as the moment NOW, or NULL. */
    const struct report_device *(*live_then)(const struct report *report,
                                             const struct finding *finding);
};

#define X(constant, id, name) extern const struct finding_descriptor name##_descriptor;
FINDING_KINDS(X)
#undef X

/* "LlamaMLP.forward (modeling_llama.py:155 < train.py:41)" */
void finding_write_site(struct buffer *out, const struct report *report, uint32_t stack,
                        uint32_t owner);
/* The key `holder`. */
void finding_write_holder_json(struct json *json, const struct report *report,
                               const struct finding *finding);
/* "cuda:0" */
void finding_write_device(struct buffer *out, const struct report *report,
                          const struct finding *finding);
/* `lead` and the site, or nothing if the stack is unknown. */
void finding_write_known_site(struct buffer *out, const struct report *report, const char *lead,
                              uint32_t stack);

#endif
