/* A call that ran out of memory. Summaries store the numbers in this file. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_OOM_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_OOM_H

#include "tracker/analysis/report.h"

/* The stack `allocated_by` made the bytes that are blamed, where one did. */
enum {
    OOM_REQUEST = 0,
    OOM_RESERVED = 1,
    OOM_CACHED = 2,
    OOM_LARGEST_PIECE = 3,
    OOM_LIMIT = 4,
    OOM_OTHERS = 5,
    OOM_COUNT = 6,
    OOM_HAS_FIRST_VIEW = 7,
    OOM_ACTIVITY = 8,
    OOM_IS_PINNED = 9,
    OOM_MAY_BE_LARGER = 10,
    OOM_LATER_VIEW = 11, /* an index, or 0 */
    OOM_OUTCOME = 12,    /* enum oom_outcome */
    OOM_POSITION = 13,   /* in the stream, of its latest refusal */
    OOM_CAUSE = 14,      /* enum oom_cause */
    OOM_TRAITS = 15,     /* enum oom_trait */
    OOM_ROOM = 16,       /* what the process could have had, or 0 */
    OOM_SHORTFALL = 17,  /* how much more it needed at least, or 0 */
    OOM_NEED = 18,       /* what the whole step is judged to need */
    OOM_BLAMED = 19,     /* bytes: those of the cause, or of the largest part */
    OOM_BLOCKS = 20,     /* these two are a pile's */
    OOM_ROUNDS = 21,
    OOM_ROLE = 22,    /* the largest */
    OOM_TO_COME = 23, /* of the optimizer's state, or of gradients; or what a limit must allow */
    OOM_REMEDY = 24,  /* enum oom_remedy */
    OOM_SAVES = 25,   /* or 0 */
    OOM_BATCH = 26,   /* the hundredths of it that would fit, or 0 */
    OOM_REASON =
        27 /* enum stranding; or the bytes of the holder, or of the remains' largest part */
};

enum oom_outcome {
    OUTCOME_UNKNOWN = 0,
    OUTCOME_SURVIVED = 1,
    OUTCOME_FATAL = 2
};

enum oom_cause {
    OOM_UNJUDGED = 0,
    OOM_BY_GROWTH = 1,
    OOM_BY_UNUSED_GRAPH = 2,
    OOM_BY_CACHE = 3,
    OOM_BY_NEIGHBOUR = 4,
    OOM_BY_LIMIT = 5,
    OOM_BY_SIZE = 6,
    OOM_BY_HELD = 7,
    OOM_CAUSES = 8
};

enum oom_trait {
    OOM_OF_TENSORS = 1 << 0, /* these three are a pile's */
    OOM_OF_ONE_BLOCK = 1 << 1,
    OOM_STEPWISE = 1 << 2,
    OOM_OF_FAILURE = 1 << 3,    /* the remains are those of a step that ran out of memory */
    OOM_IS_PROJECTED = 1 << 4,  /* the need goes by earlier steps */
    OOM_IS_GUESSED = 1 << 5,    /* the batch goes by a first pass, which did not end */
    OOM_IS_MIDWAY = 1 << 6,     /* more requests were to follow */
    OOM_NEVER_TRAINED = 1 << 7, /* yet it saves tensors for a backward pass */
    OOM_MAY_CHECKPOINT = 1 << 8,
    OOM_CACHE_WOULD_DO = 1 << 9,
    OOM_MAY_NOT_FIT_ALONE = 1 << 10, /* with no neighbour or limit, by a guess at its pass */
    OOM_MAY_YET_TRAIN = 1 << 11,     /* a backward pass may be about to use the graphs */
    OOM_IN_STEP = 1 << 15            /* it was doing what earlier steps did */
};

enum oom_remedy {
    REMEDY_NONE = 0,
    REMEDY_KEEP_LESS = 1,
    REMEDY_NO_GRAPH = 2,
    REMEDY_EXPAND = 3,
    REMEDY_LASTING_FIRST = 4,
    REMEDY_UNSTRAND = 5,
    REMEDY_EMPTY_CACHE = 6,
    REMEDY_OTHER_DEVICE = 7,
    REMEDY_RAISE_LIMIT = 8,
    REMEDY_LET_GO = 9,
    REMEDY_SMALLER_BATCH = 10,
    REMEDY_LIGHTER_OPTIMIZER = 11,
    REMEDY_FUSED_OPTIMIZER = 12,
    REMEDY_SMALLER_WEIGHTS = 13,
    REMEDY_FEWER_GRADIENTS = 14,
    REMEDY_ASK_FOR_LESS = 15,
    REMEDY_CHECKPOINT = 16,
    REMEDY_SHARE_POOL = 17,
    REMEDY_LARGEST_FIRST = 18,
    REMEDY_SMALLER_CACHE = 19,
    REMEDY_BREAK_CYCLE = 20,
    REMEDIES = 21
};

/* What was live at this finding's failure, as its moment NOW; NULL but for the first and last few.
 * Its peak of allocated has the failure's time and step. */
static inline const struct report_device *oom_view(const struct report *report,
                                                   const struct finding *finding)
{
    uint64_t index = finding->facts[OOM_LATER_VIEW];

    return finding->kind == FINDING_OOM && (index || finding->facts[OOM_HAS_FIRST_VIEW]) &&
                   index < report->failure_views.count
               ? &report->failure_views.items[index]
               : NULL;
}

static inline bool oom_is_fatal(const struct finding *finding)
{
    return finding->kind == FINDING_OOM && finding->facts[OOM_OUTCOME] == OUTCOME_FATAL;
}

static inline bool oom_was_survived(const struct finding *finding)
{
    return finding->kind == FINDING_OOM && finding->facts[OOM_OUTCOME] == OUTCOME_SURVIVED;
}

/* The failure that the job never got past, or NULL. */
static inline const struct finding *oom_fatal(const struct report *report)
{
    vector_each (finding, &report->findings) {
        if (oom_is_fatal(finding))
            return finding;
    }
    return NULL;
}

static inline enum oom_cause oom_cause_of(const struct finding *finding)
{
    return finding->facts[OOM_CAUSE] < OOM_CAUSES ? (enum oom_cause)finding->facts[OOM_CAUSE]
                                                  : OOM_UNJUDGED;
}

static inline const char *oom_memory(const struct finding *finding)
{
    return finding->facts[OOM_IS_PINNED] ? "pinned host" : "device";
}

#endif
