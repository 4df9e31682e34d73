/* What searches of the job's objects have found. */
#ifndef TRACKER_LEDGER_BOOKS_HOLDERS_H
#define TRACKER_LEDGER_BOOKS_HOLDERS_H

#include <stdint.h>

#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/events/event.h"
#include "tracker/events/holders.h"

/* Each name may be 0. */
struct holder_names {
    uint32_t path;
    uint32_t function;            /* whose variable the path starts at */
    uint32_t shared_with;         /* another path that must be let go of too */
    uint32_t largest_path, shape; /* of its largest tensor */
    uint8_t via;                  /* enum via */
    bool are_alike;               /* its tensors have one size */
    bool is_rest;                 /* it stands for all the small ones; summaries leave this out */
    bool is_view;                 /* the shape is that of a view, which pins far more */
};

static inline bool holder_has_own_path(const struct holder_names *names)
{
    return names->path && !names->is_rest;
}

struct holder {
    struct holder_names names;
    uint64_t bytes, tensors;
    /* Parts of the bytes, which summaries leave out: from sites that keep more and more, and left
     * by earlier work with no role that explains them. */
    uint64_t growing, remains;
    uint64_t newest;       /* the position of its last birth; they leave this out too */
    uint32_t stack, owner; /* that made most of it; the owner's name */
    uint8_t role;          /* of most of it */
    bool is_kept;          /* mostly one of those parts, and so no ordinary part of a step */
    bool is_checkpoint;    /* a dictionary of tensors from a file, which the job does not own */
};

/* Of one device. Largest first, and they add up to its tensors. */
struct holders {
    VECTOR(struct holder) rows;
    uint64_t time, duration, objects;
    uint64_t gone;  /* bytes of a failure that were freed before its search, and count as native */
    uint8_t reason; /* enum search_reason */
    bool is_cut_short, lacks_graphs;
};

struct search_books {
    /* Of the one that is running. */
    uint64_t began, began_time; /* the position plus one, or 0 */
    uint8_t reason;
    VECTOR(struct found_holder {
        struct holder_names names;
        bool is_idle_record;
    })
    found;
    uint32_t current;            /* of those, an index plus one; 0 for native code */
    struct table holder_numbers; /* the same by block */
    uint32_t native_shapes[MAX_DEVICES];

    uint64_t failure_searched;  /* the position of the last search at a failure */
    uint64_t weights_were_seen; /* and of the last one that showed any */
};

static inline bool holders_copy(struct holders *to, const struct holders *from)
{
    bool complete = true;

    *to = *from;
    to->rows = (__typeof__(to->rows)){0};
    vector_each (holder, &from->rows)
        complete &= vector_push(&to->rows, *holder);
    return complete;
}

#endif
