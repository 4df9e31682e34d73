/* A trace's totals over time, and its steps. A long trace is thinned: of each stretch of events a
 * counter keeps its highest, its lowest and its last value. */
#ifndef TOOLS_EXPORT_PERFETTO_COUNTERS_H
#define TOOLS_EXPORT_PERFETTO_COUNTERS_H

#include "tools/export/shared/block_history.h"

struct sample {
    uint64_t time, value;
};

enum series {
    SERIES_RESERVED = RESERVED,
    SERIES_ALLOCATED = ALLOCATED,
    SERIES_USED,
    SERIES_OWNER,
    SERIES_PINNED,
};

struct counter {
    const struct report_device *row; /* NULL for pinned memory */
    enum series series;
    uint32_t owner;
    uint64_t peak, last;  /* the last value that was kept */
    struct sample latest; /* kept or not */
    uint64_t stretch;     /* the one that is being filled */
    size_t stretch_at;    /* its first sample */
    VECTOR(struct sample) samples;
};

struct counters {
    const struct history *history;
    uint64_t position, stretch_length; /* in events */
    bool is_thinned;
    VECTOR(struct counter) all; /* pinned memory's, and then each device's in the order of series */
    size_t first[MAX_DEVICES];  /* a ledger's device's, or 0 */
    uint64_t never_mapped[MAX_DEVICES]; /* its handles, as last seen */
    VECTOR(struct sample) steps;        /* the last of each stretch */
    uint64_t step_stretch;
    uint8_t last_device;
};

void counters_start(struct counters *counters, const struct history *history,
                    uint64_t most_samples);
/* A trace_watcher's. */
void counters_see(void *argument, const struct ledger *ledger, const struct event *event);
void counters_finish(struct counters *counters);
void counters_free(struct counters *counters);

#endif
