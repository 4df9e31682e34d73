/* The little that is kept of each trace when many are compared. Texts come from text_keep, so equal
 * ones have one address; they are the job's own bytes, not yet escaped. */
#ifndef TOOLS_CLI_COMPARE_TOTALS_H
#define TOOLS_CLI_COMPARE_TOTALS_H

#include "tools/cli/compare/oom_neighbours.h"
#include "tools/cli/compare/site_shares.h"
#include "tools/common/load.h"
#include "tools/common/trace_list.h"
#include "tracker/base/units.h"

enum detail {
    DETAIL_TOTALS,
    DETAIL_PEAK,       /* and the sites that held anything at the peak */
    DETAIL_ACROSS_RUNS /* and the owners and every other site, ready to be matched */
};

struct device_digest {
    const char *backend, *uuid; /* the UUID may be NULL */
    int32_t index;
    uint64_t capacity;
    uint64_t peak[MEASURES], reserved;
    uint64_t used_peak; /* the process's own, or UNKNOWN */
    uint64_t failed;
    const struct site *context; /* that made the first, or NULL */
    struct site_shares sites;   /* at the peak of allocated */
    struct site_shares owners;  /* at the peak of reserved; each a site_of_owner */
};

struct digest {
    const char *path, *host;
    const char *error;                     /* NULL in a run's digests */
    const char *notes;                     /* joined by "; " */
    const char *findings[FINDING_NUMBERS]; /* the sentence of each kind's largest, or NULL */
    int32_t pid, rank;
    uint64_t started;
    enum process_end end;
    bool exact, has_finished;
    struct device_digest *devices;
    size_t device_count;
    struct presence presence;
};

struct digests {
    struct digest *items; /* by rank, those without one last, and then by start */
    size_t count;
};

/* False if a trace could not be read: it is named on standard error, and left out. */
bool digests_read(struct digests *digests, const struct trace_list *traces, struct when when,
                  enum detail detail);
void digests_free(struct digests *digests);

/* "rank 3", or "pid 4127" for a process that has none */
struct figure digest_name(const struct digest *digest);
/* "cuda:0" */
void device_digest_write_name(struct printer *printer, const struct device_digest *device);
/* "killed", "signal" or "running"; NULL if it has finished */
const char *digest_unfinished(const struct digest *digest);

#endif
