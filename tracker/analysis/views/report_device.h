/* One device of a report. */
#ifndef TRACKER_ANALYSIS_VIEWS_REPORT_DEVICE_H
#define TRACKER_ANALYSIS_VIEWS_REPORT_DEVICE_H

#include "tracker/analysis/views/budget.h"
#include "tracker/analysis/views/cache.h"
#include "tracker/analysis/views/holders.h"
#include "tracker/analysis/views/overhead.h"
#include "tracker/analysis/views/pinned.h"
#include "tracker/analysis/views/role_sites.h"
#include "tracker/analysis/views/roles.h"
#include "tracker/analysis/views/sleeps.h"
#include "tracker/ledger/books/accounts.h"
#include "tracker/ledger/books/peaks.h"

/* X(id, name). A view is the data of one subject: `struct NAME_view`, which starts as all
 * zeros. NAME_builder in this folder fills it, and NAME_storage in tracker/trace/views/ stores it
 * under the id, which never changes. */
#define DEVICE_VIEWS(X) \
    X(1, roles)         \
    X(2, cache)         \
    X(3, peaks)         \
    X(4, sleeps)        \
    X(5, overhead)      \
    X(6, pinned)        \
    X(7, role_sites)    \
    X(8, budget)        \
    X(9, holders)

enum {
    MOST_SITES_LISTED = 2000,
    MOST_TENSORS_LISTED = 4096
};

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
#define X(id, name) struct name##_view name;
    DEVICE_VIEWS(X)
#undef X
};

#endif
