/* The page's first pass over a trace. It learns the tensors' roles, and keeps, in bounded memory,
 * each device's highs and lows, and the failures and scopes. Time in which nothing changes takes no
 * span. */
#ifndef TOOLS_EXPORT_HTML_FIRST_PASS_H
#define TOOLS_EXPORT_HTML_FIRST_PASS_H

#include "tools/common/load.h"
#include "tools/export/html/tensor_roles.h"

/* A device's totals from one change until the next. */
struct instant {
    uint64_t position; /* the most events after which they still hold */
    uint64_t time;
    uint64_t bytes[MEASURES];
};

struct track_span {
    uint64_t number; /* of its first change */
    struct instant first, last, lowest, highest[MEASURES];
};

/* A span ends after so many changes or so much time, whichever is first. Both are powers of two. */
struct track {
    uint8_t device;
    struct instant latest, reserved_peak;
    uint64_t changes, most_spans;
    unsigned change_bits, time_bits;
    VECTOR(struct track_span) spans;
};

struct failure_mark {
    struct instant instant; /* the totals that it met, which may be much older than it */
    uint64_t time;
    uint64_t bytes;
    uint64_t number, position; /* of its failure in the ledger, and of its event */
    uint32_t backend;
    int32_t index;
    uint8_t device;
};

struct scope_mark {
    uint64_t start, end;
    uint32_t id, depth;
};

enum {
    DEEPEST_SCOPE = 8,
    MOMENT_BYTES = 64 /* the most that a moment's JSON takes, without its bands and sites */
};

struct first_pass {
    const struct ledger *ledger; /* NULL before the first event */
    size_t most_marks, most_spans;
    VECTOR(struct track) tracks;
    bool is_tracked[MAX_DEVICES];
    VECTOR(struct failure_mark) failures;
    uint64_t failures_seen, failure_stride;
    VECTOR(struct scope_mark) scopes; /* the longest, in order of time once finished */
    struct scope_mark open[DEEPEST_SCOPE];
    uint32_t open_count, scope;
    uint64_t scope_seen, shortest_scope;
    struct tensor_roles roles;
};

struct instants {
    VECTOR(struct instant) list;
};

/* As `load`. Free the pass either way. */
bool first_pass_load(struct first_pass *pass, struct loaded *loaded, const char *path, size_t room);
/* The track's highs, lows and rests, in order, from no more than about `most_spans` spans. */
void track_choose_instants(struct track *track, uint64_t most_spans, struct instants *chosen);
void first_pass_free(struct first_pass *pass);

#endif
