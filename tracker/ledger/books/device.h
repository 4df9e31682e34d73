/* The books of one device. */
#ifndef TRACKER_LEDGER_BOOKS_DEVICE_H
#define TRACKER_LEDGER_BOOKS_DEVICE_H

#include "tracker/ledger/books/budget.h"
#include "tracker/ledger/books/cache.h"
#include "tracker/ledger/books/driver_pages.h"
#include "tracker/ledger/books/overhead.h"
#include "tracker/ledger/books/peaks.h"
#include "tracker/ledger/books/scenes.h"
#include "tracker/ledger/books/sleeps.h"
#include "tracker/ledger/books/totals.h"
#include "tracker/ledger/books/training.h"

struct tensor_record {
    uint64_t address, size;
    uint32_t account;
    uint8_t role;
};

struct device {
    struct gauge gauges[MEASURES];
    bool has_risen; /* since it was last settled */
    uint8_t id;
    uint64_t clock, moments[MOMENTS];
    uint64_t span_end;         /* when the timeline's last span ends, or a measurement's */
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
    struct denial refusal;
    struct step_top step_top, measured_top; /* since the steps were last measured, and in those */
    struct step_records step_records;

    uint32_t backend, name, uuid;
    int32_t index;
    uint64_t capacity;
    uint64_t context_count;
    struct context_record contexts[MOST_CONTEXTS];
    struct usage usage;
    struct first_sample first_sample;
    struct pages pages;
    struct timeline timeline;
    struct holders holders;
    struct cache_books cache;
    struct peaks_books peaks;
    struct budget_books budget;
    struct sleeps_books sleeps;
    struct overhead_books overhead;
};

#endif
