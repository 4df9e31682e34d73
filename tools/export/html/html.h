/* The parts of `memtrack export --format html`. A trace is read twice: a survey chooses the
 * instants worth showing, and a second reading takes down what was live at each. Every part is
 * given a `room`, the bytes of the page that it may fill. */
#ifndef TOOLS_EXPORT_HTML_HTML_H
#define TOOLS_EXPORT_HTML_HTML_H

#include <pthread.h>

#include "tools/export/shared/block_history.h"
#include "tracker/base/json.h"

/* html.c: the bytes that JSON takes on the page, from `start` on. */
size_t html_size(const struct buffer *json, size_t start);

/* html_sites.c: the frames and sites that all processes share. */

struct html_list {
    struct buffer text; /* JSON values, with commas between */
    struct table numbers;
    uint32_t count;
};

struct html_sites {
    pthread_mutex_t lock;
    struct html_list frames, sites;
    size_t common_room, room_for_each;
};

/* A process spends its own room first, so that no other can crowd out its largest sites. */
struct html_quota {
    struct html_sites *sites;
    size_t own_room;
    size_t kept_back; /* of that, for later moments */
};

enum {
    SITE_OTHERS,
    SITE_NOT_KEPT
};

void html_sites_start(struct html_sites *sites, size_t room, size_t processes);
/* SITE_OTHERS if there is no room. Stacks can read the same, so `taken` keeps a caller's apart.
 * Any thread. */
uint32_t html_sites_add(struct html_quota *quota, const struct catalog *catalog, uint32_t stack,
                        uint32_t owner, struct table *taken);
void html_sites_free(struct html_sites *sites);

/* html_survey.c: the first reading. */

/* A device's totals from one change until the next. */
struct instant {
    uint64_t position; /* the most events after which they still hold */
    uint64_t time;
    uint64_t bytes[MEASURES];
};

struct survey_span {
    uint64_t number; /* of its first change */
    struct instant first, last, lowest, highest[MEASURES];
};

/* A span ends after so many changes or so much time, whichever is first. Both are powers of two. */
struct track {
    uint8_t device;
    struct instant latest, reserved_peak;
    uint64_t changes, most_spans;
    unsigned change_bits, time_bits;
    VECTOR(struct survey_span) spans;
};

struct survey_failure {
    struct instant instant; /* the totals that it met, which may be much older than it */
    uint64_t time;
    uint64_t bytes;
    uint64_t number, position; /* of its failure in the ledger, and of its event */
    uint32_t backend;
    int32_t index;
    uint8_t device;
};

struct survey_scope {
    uint64_t start, end;
    uint32_t id, depth;
};

enum {
    DEEPEST_SCOPE = 8
};

struct survey {
    const struct ledger *ledger; /* NULL before the first event */
    size_t most_marks, most_spans;
    VECTOR(struct track) tracks;
    bool is_tracked[MAX_DEVICES];
    VECTOR(struct survey_failure) failures;
    uint64_t failures_seen, failure_stride;
    VECTOR(struct survey_scope) scopes; /* the longest, in order of time once finished */
    struct survey_scope open[DEEPEST_SCOPE];
    uint32_t open_count, scope;
    uint64_t scope_seen, shortest_scope;
};

struct instants {
    VECTOR(struct instant) list;
};

/* As `load`. Free the survey either way. */
bool survey_load(struct survey *survey, struct loaded *loaded, const char *path, size_t room);
/* The track's highs, lows and rests, in order, from no more than about `most_spans` spans. */
void survey_choose(struct track *track, uint64_t most_spans, struct instants *chosen);
void survey_free(struct survey *survey);

/* html_plan.c: which moments a device gets. */

enum {
    FROM_LEDGER = NOW + 1,
    FROM_TIMELINE
};
/* What the JSON takes at most, for sizes under 100 GB. */
enum {
    MOMENT_BYTES = 64,
    BAND_BYTES = 12,
    CHANGE_BYTES = 22,
    REMOVAL_BYTES = 10
};

struct planned {
    struct instant instant;
    unsigned source; /* one of the above, or a moment of the report */
};

struct plan {
    VECTOR(struct planned) moments;
    size_t room_for_sites;
};

void plan_make(struct plan *plan, struct survey *survey, const struct loaded *loaded,
               const struct report_device *device, size_t room);

/* html_series.c: one device's moments. */

struct html_reading {
    const char *path;
    struct loaded loaded;
    struct survey survey;
    struct html_quota quota;
};

#define NOTHING_DUE UINT64_MAX

struct series *series_new(struct html_reading *reading, const struct report_device *device,
                          size_t room);
/* Takes the moments that the ledger has reached, or with none those that need none. Returns the
 * position of the next. */
uint64_t series_take_due(struct series *series, const struct ledger *ledger);
/* Adds the keys "bands", "moments" and "peakMoment" to an open object. */
void series_write(const struct series *series, struct buffer *out);
void series_free(struct series *series);

/* html_moments.c: the second reading. */

/* Writes each device's series into its text. False if the trace is no longer what was surveyed. */
bool html_add_moments(struct buffer *texts, struct html_reading *reading, size_t room);

/* html_process.c */

struct html_process {
    const char *path;
    int32_t rank;
    uint64_t started, peak; /* of allocated, on any device */
    struct buffer text;     /* its JSON, or the cause of the failure */
    bool failed, ran_out;
};

/* It replaces the text of an earlier call. */
void html_write_process(struct html_process *process, struct html_quota quota, size_t room);

#endif
