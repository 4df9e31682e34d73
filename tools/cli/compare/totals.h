/* The little that is kept of each trace when many are compared. Texts come from text_keep, so equal
 * ones have one address; they are the job's own bytes, not yet escaped. */
#ifndef TOOLS_CLI_COMPARE_TOTALS_H
#define TOOLS_CLI_COMPARE_TOTALS_H

#include "tools/cli/compare/oom_neighbours.h"
#include "tools/cli/compare/site_shares.h"
#include "tools/common/load.h"
#include "tools/common/trace_list.h"
#include "tracker/base/units.h"
#include "tracker/render/verdict.h"

enum detail {
    DETAIL_TOTALS,
    DETAIL_PEAK,       /* and the sites that held anything at the peak */
    DETAIL_ACROSS_RUNS /* and the owners, the roles and every other site, ready to be matched */
};

struct device_totals {
    const char *backend, *uuid; /* the UUID may be NULL */
    int32_t index;
    uint64_t capacity;
    uint64_t peak[MEASURES], reserved;
    uint64_t used_peak; /* the process's own, or UNKNOWN */
    uint64_t failed;
    const struct site *context; /* that made the first, or NULL */
    struct site_shares sites;   /* at the peak of allocated */
    struct site_shares owners;  /* at the peak of reserved; each a site_of_owner */
    struct site_shares roles;   /* at the peak of allocated, likewise */
    struct site_shares budget;  /* a server's, likewise */
    bool has_roles;             /* any but `unknown` */
};

struct process_totals {
    const char *path, *host;
    const char *error;                        /* NULL in a job_totals */
    const char *notes;                        /* joined by "; " */
    const char *findings[FINDING_KIND_COUNT]; /* the sentence of each kind's largest, or NULL */
    bool is_in_verdict[FINDING_KIND_COUNT];   /* that sentence adds nothing to a failure's */
    bool ran_out;                             /* the `oom` is the failure that ended it */
    struct verdict_words verdict;             /* if so */
    int32_t pid, rank;
    uint64_t started;
    enum process_end end;
    bool exact, has_finished;
    struct device_totals *devices;
    size_t device_count;
    struct gpu_use gpu_use;
};

struct job_totals {
    struct process_totals *items; /* by rank, those without one last, and then by start */
    size_t count;
};

/* False if a trace could not be read: it is named on standard error, and left out. */
bool job_totals_read(struct job_totals *job, const struct trace_list *traces, struct when when,
                     enum detail detail);
void job_totals_free(struct job_totals *job);

/* "rank 3", or "pid 4127" for a process that has none, or a snapshot's file */
struct figure process_totals_name(const struct process_totals *totals);
/* "cuda:0" */
void device_totals_write_name(struct printer *printer, const struct device_totals *device);
/* "killed", "signal" or "running"; NULL if it has finished */
const char *process_totals_unfinished(const struct process_totals *totals);

#endif
