/* How the job repeats itself, and the accounts that keep more each time that it does. */
#ifndef TRACKER_LEDGER_BOOKS_GROWTH_H
#define TRACKER_LEDGER_BOOKS_GROWTH_H

#include <stdint.h>

#include "tracker/base/memory.h"
#include "tracker/events/event.h"
#include "tracker/ledger/books/holders.h"

struct point {
    uint64_t time, step;
    uint64_t work; /* the device's */
};

/* What an account still held between two rounds of the job, when its temporaries had gone. */
struct trough {
    uint64_t bytes, blocks;
    struct point point;
};

/* Counts of what can happen between two of a site's allocations. */
struct progress {
    uint64_t frees, launches;
    uint64_t passes;       /* backward ones */
    uint64_t steps;        /* that the job marked itself */
    uint64_t in_layers;    /* tensors that were made in a forward pass */
    uint64_t in_script;    /* and those made outside any pass, optimizer or model's setup */
    uint64_t graphs_freed; /* with no backward pass */
    uint64_t larger_temporaries;
};

/* What lay between two highs of a site, from the weakest sign of a loop to the strongest. */
enum round {
    SAME_ROUND,
    IDLE_ROUND,  /* a pause */
    LIGHT_ROUND, /* frees or launches */
    BUSY_ROUND   /* a step, or a run of a model */
};

enum {
    LEAST_ROUNDS = 7,   /* for growth */
    SEARCH_AGAIN_AT = 8 /* times the bytes: what held the first may only have passed them on */
};

/* A run of rounds in which an account kept more. It ends when half of that has been freed. */
struct stretch {
    struct trough first, latest; /* before its first round, and before its last */
    /* The first rounds of its second step and of its latest: whole steps lie between them. */
    struct step_trough {
        uint64_t bytes, step;
    } second_step, latest_step;
    struct trough top;            /* at its last high, with the temporaries */
    uint64_t opened;              /* the work */
    struct point ended;           /* its work is 0 until then */
    uint64_t reserved, allocated; /* the device's, at the top */
    uint64_t largest;             /* of the blocks that made the highs */
    uint64_t suspected;           /* what it kept when it last raised a suspicion */
    struct holder_names holder;
    uint64_t searched, of_holder; /* what it kept at the latest search, and the holder's part */
    uint32_t highs, tiny_highs, highs_in_graph, rounds;
    uint32_t graph_rounds;  /* in which a graph was used or freed */
    uint32_t larger_rounds; /* that had a temporary larger than ever before */
    enum round kind;        /* of those that are counted */
    bool is_open;
    bool has_temporaries; /* the site's own */
    bool is_in_layer;
};

struct growth_watch {
    uint32_t account;
    uint64_t peak_before;         /* the device's of allocated, at the first round of any */
    struct progress progress;     /* as of the latest round */
    uint64_t earlier_blocks;      /* the most at the top of a stretch before the current one */
    struct stretch current, past; /* `past` is the highest that ended */
};

/* An account's part. Only passing `high` or `floor` costs a call. */
struct growth_marks {
    uint64_t high, high_blocks, floor;
    uint64_t last_top;        /* of its previous climb */
    uint64_t in_script;       /* the count of that name, at its last block */
    uint64_t low, low_blocks; /* since its last high, or since its model was called */
    uint64_t runs;            /* the job's, at a lone block */
    uint64_t in_graph;        /* progress.in_script plus one, when it last added to a graph */
    uint32_t watch;           /* an index plus one */
    uint32_t graph_period;    /* in which it did */
    bool is_computed;         /* a compiled function makes its blocks */
    bool is_trained;          /* a backward pass has used one of its tensors */
};

struct device_pace {
    uint64_t work;         /* allocations and launches: a clock that runs at the job's own pace */
    uint64_t new_site;     /* the work when a site last made its first request */
    uint64_t refused_site; /* the same, if that was refused */
    uint32_t computing;    /* the stack of the latest call of a compiled function, or 0 */
};

struct growth {
    uint64_t work, frees;     /* of all devices */
    struct progress progress; /* but for the counts that other books keep */
    uint64_t built;           /* tensors of models */
    uint64_t before_first_run;
    uint64_t suspicions; /* times that a site has kept notably more, and growth may have begun */
    struct device_pace devices[MAX_DEVICES];
    VECTOR(struct growth_watch) watches; /* at most one for each account */
};

/* About as many allocations as one run of the job's models takes, since each weight has a use. */
static inline uint64_t growth_model_size(const struct growth *growth)
{
    uint64_t weights = growth->built ? growth->built : growth->before_first_run;

    return weights > 4 ? weights : 4;
}

#endif
