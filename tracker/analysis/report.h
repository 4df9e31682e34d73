/* The one value that every renderer reads: a copy of what the ledger knows, at rest. */
#ifndef TRACKER_ANALYSIS_REPORT_H
#define TRACKER_ANALYSIS_REPORT_H

#include "tracker/analysis/finding.h"
#include "tracker/base/buffer.h"
#include "tracker/events/catalog.h"
#include "tracker/ledger/ledger.h"

enum {
    COMMAND_WORDS = 3,
    RANK_UNKNOWN = -1,
    MOST_SITES_LISTED = 2000,
    MOST_TENSORS_LISTED = 4096
};

enum process_end {
    END_RUNNING = 0,
    END_EXIT = 1,
    END_KILLED = 2, /* never in a trace: it is what the lack of a last word means */
    END_SIGNAL = 3,
    END_EXEC = 4 /* it may fail, so in a trace any later chunk cancels it */
};

struct process {
    int32_t pid, rank;
    char host[72];
    char command[COMMAND_WORDS][256]; /* unused words are empty */
    uint64_t started;                 /* nanoseconds since 1970 */
    uint64_t duration;
    enum process_end end;
    uint8_t signal;    /* with END_SIGNAL */
    bool is_dismissed; /* with END_SIGNAL: a worker that its own parent ended with SIGTERM */
    bool has_failed;   /* with END_EXIT: its status was not 0 */
};

/* Whether it ended as it was meant to, so that no peak was yet to come. */
static inline bool process_has_finished(const struct process *process)
{
    return process->end == END_EXIT || process->end == END_EXEC || process->is_dismissed;
}

struct report_account {
    struct account_key key;
    uint32_t owner;  /* a name, or OWNER_POOL_CACHE */
    uint32_t holder; /* whose reserved memory it is in: differs for tensors in another's segments */
    uint64_t allocations, turnover;
    struct holding at[MOMENTS + 1];
};

struct report_tensor {
    uint64_t address, size;
    uint32_t stack, owner;
    uint8_t role;
};

struct report_device {
    uint32_t backend, name, uuid;
    int32_t index;
    uint64_t capacity; /* 0 when unknown */
    struct gauge gauges[MEASURES];
    uint64_t peak_position; /* how many events it took to reach the peak of allocated */
    struct calls calls;
    struct usage usage;
    struct timeline timeline;
    uint64_t context_count; /* the first MOST_CONTEXTS are kept */
    struct context_record contexts[MOST_CONTEXTS];
    VECTOR(struct report_account) accounts;
    VECTOR(struct owner) owners;
    VECTOR(struct report_tensor) tensors_at_peak; /* the largest, in that order */
#define X(name) struct name##_view name;
    TOPICS(X)
#undef X
};

struct report {
    const struct catalog *catalog;
    struct process process;
    bool exact;
    struct buffer notes; /* each ends with a zero */
    uint64_t recorded, lost, steps;
    enum step_source step_source;
    struct step_times step_times;
    VECTOR(struct report_device) devices;
    struct gauge pinned;
    VECTOR(struct finding) findings;
    struct launch_record flight;
    VECTOR(struct report_device) failure_views; /* at most one: see oom_view */
    bool shows_native_lines; /* in its sentences: not in the JSON, which is as the job wrote it */
    bool stops_early; /* `current` and the duration are as of a chosen moment before the end */
};

extern const char *const kind_names[KIND_COUNT];
extern const char *const process_end_names[];
extern const char *const step_source_names[STEP_SOURCES];

/* "step" or "backward pass", or their plural. */
const char *report_step_word(const struct report *report, bool plural);

/* It leaves the ledger as it is, so that how often a job reports changes no figure. */
void report_build(struct report *report, const struct ledger *ledger, const struct catalog *catalog,
                  const struct process *process);
bool report_add_failure_view(struct report *report, const struct ledger *ledger,
                             const struct failure *failure);
void report_add_note(struct report *report, const char *text, bool inexact);
/* The note after `note`, or the first for NULL; NULL at the end. */
const char *report_next_note(const struct report *report, const char *note);
void report_free(struct report *report);

struct text_style {
    bool colour, unicode;
};

/* From NO_COLOR, TERM and the locale's variables. */
struct text_style text_style_for(bool is_terminal);

void report_write_json(const struct report *report, struct buffer *out);
/* As one value of a larger document. */
struct json;
void report_add_to_json(const struct report *report, struct json *json);
/* For the parts that write their own keys. UNKNOWN bytes are null. */
void report_write_bytes(struct json *json, const char *key, uint64_t bytes);
void report_write_stack(struct json *json, const char *key, const struct catalog *catalog,
                        uint32_t id);
/* Prometheus's text format. */
void report_write_metrics(const struct report *report, struct buffer *out);
void report_write_text(const struct report *report, struct text_style style, struct buffer *out);

#endif
