/* A device's totals and peaks.
 *
 * A peak is taken lazily, just before a total next falls ("settling"). That makes a run of
 * allocations cheap, and lets a fall that only takes back a rise leave no peak behind. */
#ifndef TRACKER_LEDGER_DEVICES_H
#define TRACKER_LEDGER_DEVICES_H

#include <stdbool.h>

#include "tracker/analysis/topics.h"
#include "tracker/base/memory.h"
#include "tracker/events/event.h"
#include "tracker/ledger/pages.h"

struct ledger;

enum measure {
    RESERVED,
    ALLOCATED,
    MEASURES
};

/* The first moments are the peaks of the measures, in the same order. */
enum moment {
    AT_RESERVED_PEAK,
    AT_ALLOCATED_PEAK,
    MOMENTS,
    NOW = MOMENTS
};

struct gauge {
    uint64_t current, peak;
    uint64_t peak_time, peak_step, rise_time;
    uint64_t recent_peak; /* since the host last reset it */
};

struct calls {
    uint64_t alloc, free, failed;
};

/* The highest totals in each span of time. When the run outgrows it, the spans double. */
enum {
    TIMELINE_SPANS = 128
};
struct timeline {
    uint64_t span_length; /* 0 before the first change */
    uint64_t last;        /* the span that is being filled */
    uint64_t highest[TIMELINE_SPANS][MEASURES];
};

#define UNKNOWN UINT64_MAX

/* Samples of what the driver says is taken. */
struct usage {
    uint64_t current, peak; /* or UNKNOWN */
    bool device_wide;
    uint64_t overhead[MOMENTS + 1]; /* or UNKNOWN; a moment's is from the first sample after it */
    uint64_t rounding[MOMENTS + 1]; /* or UNKNOWN; it is a part of the overhead */
    uint64_t sampled_rounding;      /* the part that it had in overhead[NOW], when that was taken */
    bool awaits_sample[MOMENTS];
};

struct context_record {
    uint64_t time;
    uint32_t stack;
};

struct tensor_record {
    uint64_t address, size;
    uint32_t account;
    uint8_t role;
};

struct device {
    struct gauge gauges[MEASURES];
    bool has_risen; /* since it was last settled */
    uint64_t clock, moments[MOMENTS];
    uint64_t span_end;         /* when the timeline's last span ends */
    uint64_t reserved_changed; /* position in the stream */
    uint64_t managed;
    struct calls calls;

    /* Handles that are made, never mapped, and released because one more was refused only probe
     * how much fits. They leave no peak. */
    uint64_t never_mapped, never_mapped_bytes, never_mapped_time;
    bool handle_refused;

    /* A framework's caching allocator. */
    bool has_segments, has_tensors, tensors_disagree;
    uint64_t framework_bytes;
    uint64_t peak_position; /* of allocated, in the stream */
    VECTOR(struct tensor_record) gone_since_peak;

    bool has_allocator;
    struct {
        uint64_t limit, others;
    } refusal; /* of the last request that ran out of memory */

    uint32_t backend, name, uuid;
    int32_t index;
    uint64_t capacity;
    uint64_t context_count;
    struct context_record contexts[MOST_CONTEXTS];
    struct usage usage;
    struct pages pages;
    struct timeline timeline;
#define X(name) struct name##_books name;
    TOPICS(X)
#undef X
};

/* NULL when there is no memory. */
struct device *device_open(struct ledger *ledger, uint8_t id);
void device_free(struct device *device);

/* Call it before the totals change. */
void device_advance(struct device *device, uint64_t time);
/* Takes the peaks that the totals stand at. Call it before they fall. */
void device_settle(const struct ledger *ledger, struct device *device);

static inline bool gauge_is_above_peak(const struct gauge *gauge)
{
    return gauge->current > gauge->peak;
}

static inline uint64_t known_or_zero(uint64_t bytes)
{
    return bytes == UNKNOWN ? 0 : bytes;
}

/* What contexts and kernels take: a known overhead, less its rounding. */
static inline uint64_t usage_drivers_own(const struct usage *usage, enum moment moment)
{
    uint64_t rounding =
        moment == NOW ? usage->sampled_rounding : known_or_zero(usage->rounding[moment]);

    return usage->overhead[moment] > rounding ? usage->overhead[moment] - rounding : 0;
}

/* For a view of one moment, which it calls NOW. */
static inline struct usage usage_of_view(uint64_t overhead, uint64_t rounding)
{
    return (struct usage){.overhead[NOW] = overhead,
                          .rounding[NOW] = rounding,
                          .sampled_rounding = known_or_zero(rounding)};
}

/* As of now, or UNKNOWN. The overhead is the last sample's, with the rounding brought up to date.
 */
uint64_t device_rounding(const struct device *device);
uint64_t device_overhead(const struct device *device);

void devices_describe(struct ledger *ledger, const struct event *event);
void devices_add_context(struct ledger *ledger, const struct event *event);
/* A sample taken after a context has gone says little of the moments before. */
void devices_end_context(struct ledger *ledger);
/* With FLAG_FREES it withdraws all earlier samples. With FLAG_UNCOUNTED it stands for earlier ones:
 * `size` is their peak, and `address` their last overhead less its rounding, or 0. */
void devices_sample(struct ledger *ledger, const struct event *event);
void devices_reset_peak(struct ledger *ledger, const struct event *event);

#endif
