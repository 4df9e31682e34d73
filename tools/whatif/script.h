/* What a job asked of PyTorch's allocator on one device, in order. */
#ifndef TOOLS_WHATIF_SCRIPT_H
#define TOOLS_WHATIF_SCRIPT_H

#include "tools/allocator/model.h"
#include "tools/whatif/sites.h"
#include "tracker/events/marks.h"
#include "tracker/ledger/books/training.h"

/* The tensors that agree in all of these. A change treats them alike. */
struct family {
    uint64_t size; /* requested; 0 leaves them out */
    uint32_t stack, account;
    uint32_t owner; /* as in tools/allocator/model.h */
    uint32_t births;
    uint8_t marks, role;
    bool is_scratch, is_copy, is_refused, is_adopted;
    bool stays;         /* to the end of the recording */
    bool is_brief;      /* they end with the operation that made them */
    bool outlasts_step; /* they live through a whole pass of the model */
    bool is_late;       /* made once the model has been called */
    bool is_warm;       /* made after the first step */
    bool ends_early;    /* before the model is first called */
    struct site site;

    /* What batch.c makes of them. */
    bool follows_batch, is_doubtful;
    bool is_of_pairs;  /* of samples, so it goes with the square of the batch */
    bool is_bystander; /* made once outside the model and kept: a dataset, or the only batch */
    bool keeps_type;   /* under bf16 */
    struct {
        uint64_t unbounded; /* the size that it would have had, if it met its bound */
        uint64_t least, bound;
    } sums; /* see partial_sums.h */
};

enum act_type {
    ACT_ALLOCATE,
    ACT_HOLD,
    ACT_FREE,
    ACT_EMPTY_CACHE, /* `family` is the owner */
    ACT_OUTSIDE      /* `family` is an index into the script's `outside` */
};

/* A slot names a tensor while it lives. */
struct act {
    uint32_t family;
    uint32_t slot : 29, type : 3;
};

struct laid_part {
    struct adopted_part part;
    uint32_t slot;
};

/* Which way an edit is to take what it cannot know: the likely one, or to the least or most memory.
 */
enum lean {
    LEAN_LIKELY,
    LEAN_LEAST,
    LEAN_MOST
};

struct script {
    VECTOR(struct family) families;
    VECTOR(struct act) acts;
    uint32_t slots;
    struct allocator_settings settings;
    enum tie_rule tie_rule;
    enum lean lean;

    /* The rest is shared by a script's copies. */
    struct recorded {
        VECTOR(uint64_t) outside;  /* levels of what is reserved beside the allocator */
        VECTOR(uint64_t) segments; /* the addresses of new ones */
        VECTOR(uint64_t) places;   /* the addresses of the first blocks */
        /* A recording that begins mid-run has this in place of its first `adopted` acts. */
        VECTOR(struct laid_part) layout;
        size_t adopted;
        bool lacks_requests;
    } * recorded;
};

/* Of an act that concerns a tensor. */
static inline struct family *family_of(const struct script *script, const struct act *act)
{
    return &script->families.items[act->family];
}

/* Of all its sites together. */
static inline uint32_t script_traits(const struct script *script)
{
    uint32_t traits = 0;

    vector_each (family, &script->families)
        traits |= family->site.traits;
    return traits;
}

static inline bool script_trains(const struct script *script)
{
    vector_each (family, &script->families) {
        if (family->marks & MARK_BACKWARD)
            return true;
    }
    return false;
}

static inline enum hint family_hint(const struct family *family)
{
    return (enum hint)(family->marks & MARK_HINT);
}

/* A forward pass that is run again, for checkpointing, counts as one. */
static inline bool family_is_backward(const struct family *family)
{
    return family->marks & MARK_BACKWARD && family_hint(family) != HINT_FORWARD &&
           !(family->marks & MARK_RECORDING);
}

#endif
