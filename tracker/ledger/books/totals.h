/* A device's totals: now, at their peaks, over time, and as the driver sees them. */
#ifndef TRACKER_LEDGER_BOOKS_TOTALS_H
#define TRACKER_LEDGER_BOOKS_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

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
    bool others_are_known;
    uint64_t others; /* the most that other processes were seen to hold of the device, or 0 */
};

/* It stands in for the earlier moments of its epoch. */
struct first_sample {
    uint64_t epoch, drivers_own; /* both are 0 until there is one */
};

struct context_record {
    uint64_t time;
    uint32_t stack;
};

static inline bool gauge_is_above_peak(const struct gauge *gauge)
{
    return gauge->current > gauge->peak;
}

/* Its peak, even before that has been settled. */
static inline uint64_t gauge_highest(const struct gauge *gauge)
{
    return gauge_is_above_peak(gauge) ? gauge->current : gauge->peak;
}

static inline uint64_t bytes_less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

/* amount * times / over, rounded, and no more than can be printed. */
static inline uint64_t in_proportion(uint64_t amount, uint64_t times, uint64_t over)
{
    double result = (double)amount * (double)times / (double)(over ? over : 1) + 0.5;

    return result < 0x1p63 ? (uint64_t)result : INT64_MAX;
}

static inline uint64_t larger_of(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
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

#endif
