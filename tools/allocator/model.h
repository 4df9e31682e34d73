/* A model of PyTorch's caching allocator on one device: it places blocks by the same rules. */
#ifndef TOOLS_ALLOCATOR_MODEL_H
#define TOOLS_ALLOCATOR_MODEL_H

#include "tools/allocator/pieces.h"
#include "tools/allocator/settings.h"
#include "tracker/base/memory.h"

/* Within these, no sum of the model's comes near overflowing. */
#define LARGEST_REQUEST (UINT64_C(1) << 48)
#define HIGHEST_ADDRESS (UINT64_C(1) << 60)

/* An owner is a number for a stream or, if it is odd, for a private pool. Each has two pools. */
struct model_pool {
    uint32_t free, unmapped; /* sets */
    uint32_t latest; /* a free piece that is not yet in its set, as it is likely to change next */
    uint32_t last;   /* the piece with which the next adopted part is to be joined */
    uint64_t base;   /* the true address of an adopted expandable segment */
};

/* Which of two equal free blocks is taken. Newer releases go by the segment's age. */
enum tie_rule {
    TIE_OLDEST,
    TIE_LOWEST,   /* address */
    TIE_SHUFFLED, /* this and the next numbers are each some order of the segments */
    TIE_RULES = TIE_SHUFFLED + 12
};

/* The caller sets the first group, and the rest starts as zeros. */
struct allocator_model {
    struct allocator_settings settings;
    enum tie_rule tie_rule;
    const uint64_t *addresses; /* that the driver gives to new segments, in order */
    size_t address_count;
    uint64_t room; /* for `reserved` */

    uint64_t reserved, allocated;
    uint32_t segments, adopted_segments, unused_piece;
    VECTOR(struct piece) pieces;
    VECTOR(struct model_pool) pools;
    bool is_out_of_memory; /* the host is */
};

/* A piece's id, or 0 if there is no room even with the cache emptied. */
uint32_t model_allocate(struct allocator_model *model, uint32_t owner, uint64_t request);
/* The tensor has gone, but its block is not yet to be used again. */
void model_hold(struct allocator_model *model, uint32_t id);
void model_free(struct allocator_model *model, uint32_t id);
/* Of every stream for owner 0, and else of a private pool, which must have lost its graph. */
void model_empty_cache(struct allocator_model *model, uint32_t owner);

/* What was there at the start, in order of address. A part is all used or all free. */
struct adopted_part {
    uint64_t address, size;
    uint32_t owner;
    bool is_small, is_used, starts_segment;
};
uint32_t model_adopt(struct allocator_model *model, const struct adopted_part *part);

void model_destroy(struct allocator_model *model);

#endif
