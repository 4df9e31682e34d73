/* What a job would take on one device with something changed, and whether that fits. */
#ifndef TOOLS_WHATIF_SCENARIO_H
#define TOOLS_WHATIF_SCENARIO_H

#include "tools/whatif/edits.h"
#include "tools/whatif/replay.h"
#include "tracker/analysis/report.h"

enum method {
    METHOD_RECORDED,
    METHOD_REPLAY,
    METHOD_ESTIMATE
};

/* From the best to the worst. */
enum verdict {
    VERDICT_FITS,
    VERDICT_GETS_PAST, /* what was recorded would fit, but the job had more to come */
    VERDICT_TOO_CLOSE,
    VERDICT_NO_CAPACITY,
    VERDICT_FAILS
};

/* All zeros is none. */
struct change {
    const char *allocator; /* in place of the recorded settings */
    double batch;
    edit_function *edit;
    unsigned amount; /* the edit's */
};

struct scenario {
    char name[200];
    enum method method;
    enum verdict verdict;
    uint64_t reserved, allocated;
    double error; /* a fraction of the peak */
};

/* A device's recording, and the card that it is to run on. */
struct subject {
    struct script *script;
    const struct report_device *row;
    uint64_t capacity;
    uint64_t least_room, most_room; /* they differ if the context's size is unknown; 0 if unknown */
    bool ran_out, knows_batch;
    const char *partial;      /* why the job may need more than was recorded, or NULL */
    struct outcome unchanged; /* as the model replays it */
    double drift;             /* of that from the recorded peak */
    double fresh_drift;       /* the same, with the tensors of a start mid-run placed anew */
};

/* `capacity` is 0 for the card that it ran on. */
struct subject subject_of(struct script *script, const struct report *report,
                          const struct report_device *row, uint64_t capacity);
struct scenario scenario_as_recorded(const struct subject *subject);
/* Fills in all but the name. Returns why it cannot, or NULL. */
const char *scenario_try(struct scenario *scenario, const struct subject *subject,
                         const struct change *change);

#endif
