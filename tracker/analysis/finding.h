/* Something that went wrong, as numbers and ids. Its sentence is made when it is shown. */
#ifndef TRACKER_ANALYSIS_FINDING_H
#define TRACKER_ANALYSIS_FINDING_H

#include <stdbool.h>
#include <stdint.h>

#include "tracker/ledger/books/holders.h"

/* X(constant, id, name), where the name is that of a folder in findings/. Reports list them in this
 * order, which may change. Traces store the id, which may not. */
#define FINDING_KINDS(X)                         \
    X(FINDING_USE_AFTER_FREE, 0, use_after_free) \
    X(FINDING_DEVICE_ERROR, 1, device_error)     \
    X(FINDING_OOM, 2, oom)                       \
    X(FINDING_FRAGMENTATION, 3, fragmentation)   \
    X(FINDING_STRANDED, 4, stranded)             \
    X(FINDING_BAD_FREE, 5, bad_free)             \
    X(FINDING_UNUSED_GRAPH, 11, unused_graph)    \
    X(FINDING_GROWTH, 6, growth)                 \
    X(FINDING_LEAK, 7, leak)                     \
    X(FINDING_GC, 8, gc)                         \
    X(FINDING_IDLE_CACHE, 12, idle_cache)        \
    X(FINDING_BYPASS, 9, bypass)                 \
    X(FINDING_CHURN, 10, churn)

enum finding_kind {
#define X(constant, id, name) constant,
    FINDING_KINDS(X)
#undef X
    FINDING_KIND_COUNT
};

static inline unsigned finding_id(enum finding_kind kind)
{
#define X(constant, id, name) id,
    return (const uint8_t[]){FINDING_KINDS(X)}[kind];
#undef X
}

/* FINDING_KIND_COUNT for one that a later release added. */
static inline enum finding_kind finding_kind_with_id(uint64_t stored)
{
    switch (stored) {
#define X(constant, id, name) \
    case id:                  \
        return constant;
        FINDING_KINDS(X)
#undef X
    default:
        return FINDING_KIND_COUNT;
    }
}

enum {
    FINDING_FACTS = 28
};

struct finding {
    enum finding_kind kind;
    uint8_t device;   /* the ledger's id */
    uint32_t backend; /* these two are filled in by findings_add */
    int32_t index;
    uint64_t bytes;
    uint32_t stack, owner;           /* of the call at fault */
    uint32_t allocated_by, freed_by; /* stacks, where they are known */
    uint32_t name;                   /* in the catalog, such as a kernel's */
    struct holder_names holder;      /* of the bytes that are blamed, if a search has seen them */
    uint64_t facts[FINDING_FACTS];   /* each kind numbers its own */
    bool leads, is_always_listed;    /* among its kind, while the list is made */
};

#endif
